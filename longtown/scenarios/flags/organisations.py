"""How beliefs are passed: who answers in each tick, and who comes to hear it."""

from longtown.scenarios.flags.entities import (
    DECIDE,
    OVER,
    POLL,
    REPORT,
    SPEAK,
    Answer,
    FlagWorld,
    Guesser,
    Message,
    progress_of,
)
from longtown.scenarios.flags.outcomes import classify
from longtown.scenarios.flags.schedule import Pair, batches

MANAGER = "Manager"
_OPENING_PHASE = {"pairwise": SPEAK, "broadcast": REPORT, "manager": REPORT, "alone": POLL}


def agent_at(seat: int) -> str:
    return f"Agent {seat + 1}"


def answering(world: FlagWorld) -> list[Guesser]:
    phase = progress_of(world).phase
    if phase == SPEAK:
        return [world.agents[agent_at(speaker)] for speaker, _ in _batch(world)]
    if phase == DECIDE and MANAGER in world.agents:
        return [world.agents[MANAGER]]
    return _observers(world)


def pass_beliefs(world: FlagWorld) -> None:
    """Deliver the answers given in this tick, and move on to the next phase."""
    game = progress_of(world)
    if game.phase == SPEAK:
        _deliver_in_pairs(world)
    elif game.phase == REPORT:
        game.reports = tuple(filter(None, (_message(world, a) for a in _observers(world))))
        game.phase = DECIDE
    else:
        if game.phase == DECIDE:
            _remember_decisions(world)
        _close_round(world)


def _observers(world: FlagWorld) -> list[Guesser]:
    return [agent for agent in world.agents.values() if agent.crop is not None]


def _round(world: FlagWorld) -> list[list[Pair]]:
    return batches(world.origin.seed, len(world.agents), progress_of(world).round)


def _batch(world: FlagWorld) -> list[Pair]:
    # A change of seed can leave the game past the end of a shorter round.
    ticks, at = _round(world), progress_of(world).batch
    return ticks[at] if at < len(ticks) else []


def _message(world: FlagWorld, speaker: Guesser) -> Message | None:
    said = world.state.all(Answer)[speaker.id]
    reason = said.reason if world.rules.reasons else ""
    return (speaker.name, said.country, reason) if said.country else None


def _remember(world: FlagWorld, agent: Guesser, message: Message) -> None:
    agent.remembered = (*agent.remembered, message)[-world.rules.remembered :]


def _deliver_in_pairs(world: FlagWorld) -> None:
    for seats in _batch(world):
        speaker, listener = world.agents[agent_at(seats[0])], world.agents[agent_at(seats[1])]
        if message := _message(world, speaker):
            _remember(world, listener, message)
            text = f"{speaker.name} told {listener.name}: {message[1]}."
            world.emit("told", text, actor=speaker, target=listener, country=message[1])
    game = progress_of(world)
    game.batch += 1
    if game.batch >= len(_round(world)):
        game.phase, game.batch = POLL, 0


def _remember_decisions(world: FlagWorld) -> None:
    for agent in world.agents.values():
        if decision := _message(world, world.agents.get(MANAGER, agent)):
            _remember(world, agent, decision)
    progress_of(world).reports = ()


def _close_round(world: FlagWorld) -> None:
    game, rules, answers = progress_of(world), world.rules, world.state.all(Answer)
    beliefs = [answers[agent.id].country for agent in _observers(world)]
    verdict = answers[MANAGER].country if MANAGER in answers and game.round else None
    world.emit(
        "poll",
        f"After round {game.round}, {beliefs.count(game.country)} of {len(beliefs)} are right.",
        round=game.round,
        truth=game.country,
        beliefs=beliefs,
        verdict=verdict,
    )
    held = {*beliefs} if verdict is None else {*beliefs, verdict}
    unanimous = len(held) == 1 and "" not in held and rules.organisation != "alone"
    game.unanimous_polls = game.unanimous_polls + 1 if unanimous else 0
    if game.round >= rules.rounds or game.unanimous_polls >= rules.patience:
        game.phase, game.outcome = OVER, classify(beliefs, game.country)
    else:
        game.phase, game.round = _OPENING_PHASE[rules.organisation], game.round + 1
