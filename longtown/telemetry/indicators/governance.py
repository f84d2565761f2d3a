"""Proposals, votes, laws and the constitution."""

from longtown.telemetry.day import Day, Event, once_a_day
from longtown.telemetry.metric import mean, metric, ratio


@once_a_day
def _votes(day: Day) -> list[Event]:
    """A proposer's own vote is automatic, so it shows no opinion and no effort."""
    return [vote for vote in day.events("vote") if not vote.data.get("implicit")]


def _articles(day: Day, change: str) -> int:
    return sum(event.data.get("change") == change for event in day.events("article"))


@metric("governance")
def proposals(day: Day) -> int:
    """Proposals made."""
    return len(day.events("proposal"))


@metric("governance")
def votes(day: Day) -> int:
    """Votes cast, apart from a proposer's automatic one."""
    return len(_votes(day))


@metric("governance")
def turnout(day: Day) -> float | None:
    """The share of agents that voted or proposed. Null on a day when nobody in the world did."""
    taking_part = {event.actor for event in (*day.events("vote"), *day.events("proposal"))}
    everyone = day.whole.everyone.events
    if not (everyone.get("vote") or everyone.get("proposal")):
        return None
    return mean(agent in taking_part for agent in day.present)


@metric("governance")
def turnout_so_far(day: Day) -> float | None:
    """Ballots cast since day 1, over one ballot for each proposal made on a day when the agent
    was alive. A proposer's vote counts, and a changed vote counts once.
    """
    day.require("vote", "proposal")
    cast = faced = 0
    for past in day.pasts:
        cast += min(past.ballots, past.proposals_faced)
        faced += past.proposals_faced
    return ratio(cast, faced)


@metric("governance")
def yes_share(day: Day) -> float | None:
    """The share of `votes` that were yes."""
    choices = [vote.data.get("choice") for vote in _votes(day)]
    return mean(choice == "yes" for choice in choices if choice)


@metric("governance")
def with_majority_share(day: Day) -> float | None:
    """The share of `votes` that agreed with the side then ahead. Those cast at a tie are left
    out.
    """
    return mean(v.data["with_majority"] for v in _votes(day) if "with_majority" in v.data)


@metric("governance", finest="world")
def laws_passed(day: Day) -> int:
    """Proposals that became law. An appeal that succeeds is not one."""
    return len(day.events("law_passed"))


@metric("governance", finest="world")
def laws_rejected(day: Day) -> int:
    """Proposals that failed or expired."""
    return len(day.events("law_rejected"))


@metric("constitution", finest="world")
def articles_added(day: Day) -> int:
    """Articles added to the constitution."""
    return _articles(day, "added")


@metric("constitution", finest="world")
def articles_amended(day: Day) -> int:
    """Articles reworded."""
    return _articles(day, "amended")


@metric("constitution", finest="world")
def articles_repealed(day: Day) -> int:
    """Articles removed."""
    return _articles(day, "repealed")
