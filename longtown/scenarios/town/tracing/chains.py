"""Time-ordered chains of telling, with or without one of the tellers."""

from longtown.experiments.spread import Passage, Spread


def first_tellings(spread: Spread, without: str | None = None) -> list[Passage]:
    """How each agent first gets it from another, if all else is told just as it was."""
    holders = {agent: tick for agent, tick in spread.first_holders.items() if agent != without}
    told: dict[str, Passage] = {}
    for passage in spread.passages:
        passer, receiver, tick = passage.passer, passage.receiver, passage.tick
        can_tell = passer in told or holders.get(passer, tick + 1) <= tick
        is_news = receiver not in told and holders.get(receiver, tick + 1) > tick
        if can_tell and is_news and receiver != without:
            told[receiver] = passage
    return list(told.values())


def cut_off(spread: Spread, agent: str) -> int:
    """How many others no recorded chain reaches once this agent is gone."""
    reached = {passage.receiver for passage in first_tellings(spread)} - {agent}
    return len(reached - {passage.receiver for passage in first_tellings(spread, agent)})


def told_others(spread: Spread, apart_from: str) -> int:
    """How many had it from another agent, leaving one of them out of the count."""
    return len(spread.first_ticks["saw"].keys() - spread.first_holders.keys() - {apart_from})
