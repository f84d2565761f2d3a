"""Playing every pair from both seats, and gathering each game's matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from longtown.lab.crossplay import standings
from longtown.lab.crossplay.arena import Arena, Score
from longtown.lab.crossplay.cells import Cell, Exploitability, Repeats, make_cell, per_repeat
from longtown.lab.crossplay.probe import Found, find_probe
from longtown.lab.crossplay.spec import TOWN, CrossplaySpec, Player
from longtown.lab.crossplay.standings import ConventionGap, Matrix, Ranking
from longtown.lab.crossplay.table_arena import TableArena
from longtown.lab.crossplay.town_arena import TownArena
from longtown.lab.trials.bench import Bench, Usage
from longtown.lab.trials.campaign import Campaign, Plan
from longtown.lab.trials.settings import trial_seed
from longtown.scenarios.games.config import GameRules
from longtown.telemetry.statistics import Estimate, t_interval


@dataclass(frozen=True)
class GameResult:
    game: str
    disagreement: float
    cells: list[Cell]
    welfare_by_pairing: dict[str, Estimate]
    convention_gaps: list[ConventionGap]
    exploitability: dict[str, Exploitability]
    rankings: list[Ranking]
    notable: dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Crossplay:
    name: str
    agents: str  # "scripted agents", or the like.
    games: list[GameResult]
    usage: Usage
    report: str | None = None


@dataclass(frozen=True)
class _Meeting:
    arena: Arena
    player: Player
    partner: Player
    seed: int
    slips: bool


def tournament(spec: CrossplaySpec, campaign: Campaign) -> Crossplay:
    arenas = _arenas(spec)
    campaign.check([a.config(p.model, p.model, 0) for a in arenas for p in spec.partners(a.name)])
    games = [_play_game(spec, campaign, arena) for arena in arenas]
    return Crossplay(spec.name, campaign.kind_of_agents, games, campaign.usage)


def plan(spec: CrossplaySpec) -> Plan:
    """The most that could be played, were every search to use up its limit."""
    runs = decisions = 0
    for arena in _arenas(spec):
        matches = len(_pairs(spec, arena)) * spec.repeats * 2 * (1 + spec.slips)
        if spec.search and arena.name != TOWN:
            matches += len(spec.players(arena.name)) * (1 + spec.search + 2 * spec.repeats)
        runs, decisions = runs + matches, decisions + matches * arena.decisions
    return Plan(spec.name, runs, decisions)


def _arenas(spec: CrossplaySpec) -> list[Arena]:
    shared = spec.model_dump(include={"rounds", "talk", "message_cost"})
    return [
        TownArena(spec.town) if game == "town" else TableArena(GameRules(game=game, **shared))
        for game in dict.fromkeys(spec.games)
    ]


def _pairs(spec: CrossplaySpec, arena: Arena) -> list[tuple[Player, Player]]:
    players, partners = spec.players(arena.name), spec.partners(arena.name)
    return [(player, partner) for at, player in enumerate(players) for partner in partners[at:]]


def _meet(bench: Bench, meeting: _Meeting) -> list[Score]:
    """A match from each seat, as the player had them."""
    arena, models = meeting.arena, (meeting.player.model, meeting.partner.model)
    scores = []
    for seat in (0, 1):
        played = bench.play(arena.config(models[seat], models[1 - seat], meeting.seed + seat))
        score = arena.score(played)
        # No cell shows a probe's own slip.
        wanted = meeting.slips and not (seat and meeting.partner.is_probe)
        if wanted and (shock := arena.slip(played)):
            score = replace(score, recovery=arena.recovery(played, bench.fork(played, shock)))
        scores.append(score.mirrored() if seat else score)
    return scores


def _meet_all(
    spec: CrossplaySpec,
    campaign: Campaign,
    arena: Arena,
    pairs: Sequence[tuple[Player, Player]],
    slips: bool,
) -> list[Repeats]:
    meetings = {
        f"{arena.name}, {a.name} with {b.name}, repeat {repeat + 1}": _Meeting(
            arena, a, b, trial_seed(spec.seed, a.name, b.name, repeat), slips
        )
        for a, b in pairs
        for repeat in range(spec.repeats)
    }
    first_repeats = set(list(meetings)[:: spec.repeats])
    met = campaign.run(f"{arena.name}: matches", _meet, meetings, samples=first_repeats)
    return [met[start : start + spec.repeats] for start in range(0, len(met), spec.repeats)]


def _play_game(spec: CrossplaySpec, campaign: Campaign, arena: Arena) -> GameResult:
    players, partners = spec.players(arena.name), spec.partners(arena.name)
    pairs = _pairs(spec, arena)
    met: dict[tuple[str, str], Repeats] = {}
    for (a, b), repeats in zip(
        pairs, _meet_all(spec, campaign, arena, pairs, spec.slips), strict=True
    ):
        met[b.name, a.name] = [[score.mirrored() for score in seats] for seats in repeats]
        met[a.name, b.name] = repeats
    matrix = {(a.name, b.name): met[a.name, b.name] for a in players for b in partners}
    bounds = _exploitability(spec, campaign, arena, matrix) if spec.search else {}
    cells = [
        make_cell(a, b, matrix[a.name, b.name], arena.disagreement, bounds.get(a.name))
        for a in players
        for b in partners
    ]
    weightings = {standings.STRESS: standings.stress_weights(cells, spec.probe_models(arena.name))}
    if spec.weights:
        seeds = [partner.algorithm for partner in partners]
        weightings[standings.GIVEN] = {
            p.name: spec.weights.get(p.algorithm, 0) / seeds.count(p.algorithm) for p in partners
        }
    return GameResult(
        arena.name,
        arena.disagreement,
        cells,
        standings.welfare_by_pairing(cells, matrix),
        standings.convention_gaps(players, matrix),
        bounds,
        standings.rankings(matrix, weightings),
        standings.notable_cells(cells),
    )


def _exploitability(
    spec: CrossplaySpec, campaign: Campaign, arena: Arena, matrix: Matrix
) -> dict[str, Exploitability]:
    """Pick each player's probe first, then score it on matches that had no part in the choice."""
    players = spec.players(arena.name)
    if isinstance(arena, TableArena):
        search = partial(find_probe, arena=arena, seed=spec.seed, limit=spec.search)
        jobs = {f"{arena.name}, search against {player.name}": player for player in players}
        found = campaign.run(f"{arena.name}: probes", search, jobs)
    else:
        found = [_best_partner(spec, arena, player, matrix) for player in players]
    pairs = [
        (player, Player("its best probe", probe.model, probe.model, is_probe=True))
        for player, probe in zip(players, found, strict=True)
    ]
    bounds = {}
    rematches = _meet_all(spec, campaign, arena, pairs, slips=False)
    for player, probe, repeats in zip(players, found, rematches, strict=True):
        taken = per_repeat(repeats, lambda s: s.utilities[1])
        alone = per_repeat(matrix[player.name, player.name], lambda s: sum(s.utilities) / 2)
        gain = t_interval([a - b for a, b in zip(taken, alone, strict=True)])
        runs = [score.run for seats in repeats for score in seats if score.run]
        bounds[player.name] = Exploitability(gain, probe.label, probe.searched, probe.space, runs)
    return bounds


def _best_partner(spec: CrossplaySpec, arena: Arena, player: Player, matrix: Matrix) -> Found:
    """The town has no list of moves to search, so its candidates are the matrix's partners."""
    partners = spec.partners(arena.name)
    best = max(
        partners,
        key=lambda p: sum(per_repeat(matrix[player.name, p.name], lambda s: s.utilities[1])),
    )
    return Found(best.model, best.name, len(partners), None)
