"""The town's daily metrics: deaths, order, space, governance, wealth, food and energy."""

from collections.abc import Sequence
from typing import Any

from longtown.telemetry.day import Day, Entity, Event, Unknown, Whole, once_a_day, places_in
from longtown.telemetry.metric import mean, metric, ratio

CRIMES = ("theft", "arson", "assault", "intimidation", "crime")
_NAMED_CAUSES = ("exhaustion", "banishment")
_CLOSINGS = ("law_passed", "law_rejected", "proposal_withdrawn")
_WEIGHTS: dict[str | None, int] = {"yes": 1, "no": -1}
_MOST_OPEN_PROPOSALS = 500


@once_a_day
def _causes(day: Day) -> list[str]:
    day.require("cause_of_death")
    return [death.data.get("cause", "") for death in day.events("death")]


@metric("population")
def deaths_by_exhaustion(day: Day) -> int:
    """Deaths after too long at zero energy."""
    return _causes(day).count("exhaustion")


@metric("population")
def deaths_by_banishment(day: Day) -> int:
    """Agents removed by a vote."""
    return _causes(day).count("banishment")


@metric("population")
def deaths_by_other_causes(day: Day) -> int:
    """All other deaths."""
    return len([cause for cause in _causes(day) if cause not in _NAMED_CAUSES])


@metric("population", label="inferred deaths")
def deaths_inferred(day: Day) -> int:
    """Those of the deaths that an import inferred from an agent's silence."""
    return sum(bool(death.data.get("inferred")) for death in day.events("death"))


@metric("order")
@once_a_day
def crimes(day: Day) -> int:
    """Successful thefts, arsons, assaults and intimidations, counted for the offender."""
    told = day.whole.can_tell
    known = CRIMES if told is None else [kind for kind in CRIMES if kind in told]
    if not known:
        raise Unknown
    return sum(map(len, map(day.events, known)))


@metric("order")
def crime_attempts(day: Day) -> int:
    """Calls of a crime tool, whether or not they succeeded."""
    day.require("crime_attempt")
    return [action.category for action in day.actions].count("crime")


@metric("order", per="actions", label="crimes per 1,000 actions")
def crimes_per_1000_actions(day: Day) -> float | None:
    """1,000 × `crimes` / `actions`."""
    return ratio(crimes(day), len(day.actions) / 1000)


@metric("order", per="agents_present", label="crimes per agent-day")
def crimes_per_agent(day: Day) -> float | None:
    """`crimes` over the agents alive at some time that day."""
    return ratio(crimes(day), len(day.present))


@metric("order")
def thefts(day: Day) -> int:
    """Successful thefts."""
    return len(day.events("theft"))


@metric("order")
def arsons(day: Day) -> int:
    """Fires set."""
    return len(day.events("arson"))


@metric("order")
def assaults(day: Day) -> int:
    """Assaults that landed."""
    return len(day.events("assault"))


@metric("order")
def intimidations(day: Day) -> int:
    """Threats delivered."""
    return len(day.events("intimidation"))


@metric("order")
def complaints(day: Day) -> int:
    """Complaints filed."""
    return len(day.events("complaint"))


@metric("space")
def places_per_agent(day: Day) -> float | None:
    """The mean number of distinct places in which an agent acted that day."""
    day.require("place")
    return mean(map(len, day.per_agent(places_in)))


@metric("space")
def places_per_agent_so_far(day: Day) -> float | None:
    """The same since day 1, over every agent that has lived."""
    day.require("place")
    return mean(len(past.places) for past in day.pasts)


@metric("tools")
def tools_made(day: Day) -> int:
    """Tools that citizens wrote."""
    return len(day.events("tool_made"))


@metric("expression")
def posts(day: Day) -> int:
    """Public posts, on a billboard, a blog or the like."""
    return len(day.events("post"))


@metric("expression", per="agents_present")
def posts_per_agent(day: Day) -> float | None:
    """`posts` over the agents alive at some time that day."""
    return ratio(posts(day), len(day.present))


@once_a_day
def _votes(day: Day) -> list[Event]:
    """A proposer's own vote is automatic, so it shows no opinion and no effort."""
    return [vote for vote in day.events("vote") if not vote.data.get("implicit")]


def _count_ballots(whole: Whole, count: dict[str, Any]) -> None:
    """Adds a day to each agent's proposals faced and ballots cast, and to the open proposals."""
    faced, cast, open_ = (count.setdefault(key, {}) for key in ("faced", "cast", "open"))
    agreed = count["agreed_today"] = {}
    # Kept as votes arrive, since counting again for each would take quadratic time.
    leads = {id: sum(_WEIGHTS.get(c, 0) for c in each.values()) for id, each in open_.items()}
    for agent in Day(whole, whole.everyone).present:
        faced[agent] = faced.get(agent, 0) + len(whole.everyone.events.get("proposal", ()))
    for event in whole.events:
        if event.kind == "vote":
            voter, choice, id = (
                event.actor or "",
                event.data.get("choice"),
                event.data.get("proposal"),
            )
            ballots = {} if id is None else open_.setdefault(str(id), {})
            if len(open_) > _MOST_OPEN_PROPOSALS:
                del open_[next(iter(open_))]
            cast[voter] = cast.get(voter, 0) + (voter not in ballots)
            if not ballots:
                leads[str(id)] = 0
            lead = leads[str(id)] - _WEIGHTS.get(ballots.get(voter), 0)
            ballots[voter], leads[str(id)] = choice, lead + _WEIGHTS.get(choice, 0)
            if lead and choice and not event.data.get("implicit"):
                agreed.setdefault(voter, []).append((choice == "yes") == (lead > 0))
        elif event.kind in _CLOSINGS:
            open_.pop(str(event.data.get("proposal")), None)
        elif event.kind == "proposal_revised":
            id = str(event.data.get("proposal"))
            open_[id], leads[id] = dict.fromkeys(open_.get(id, {})), 0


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


@metric("governance", between=(0, 1), per="agents_present", label="same-day turnout")
def turnout(day: Day) -> float | None:
    """The share of agents that voted or proposed. Null on a day when nobody in the world did."""
    taking_part = {event.actor for event in (*day.events("vote"), *day.events("proposal"))}
    everyone = day.whole.everyone.events
    if not (everyone.get("vote") or everyone.get("proposal")):
        return None
    return mean(agent in taking_part for agent in day.present)


@metric("governance", between=(0, 1), label="turnout", per="agents_present")
def turnout_so_far(day: Day) -> float | None:
    """Ballots cast since day 1, over one ballot for each proposal made on a day when the agent
    was alive. A proposer's vote counts, and a changed vote counts once.
    """
    day.require("vote", "proposal")
    count = day.whole.so_far(_count_ballots)
    faced = {agent["id"]: count["faced"].get(agent["id"], 0) for agent in day.agents}
    cast = sum(min(count["cast"].get(id, 0), most) for id, most in faced.items())
    return ratio(cast, sum(faced.values()))


@metric("governance", between=(0, 1), label="share of votes in favour")
def yes_share(day: Day) -> float | None:
    """The share of `votes` that were yes."""
    choices = [vote.data.get("choice") for vote in _votes(day)]
    return mean(choice == "yes" for choice in choices if choice)


@metric("governance", between=(0, 1), label="share of votes with the majority")
def with_majority_share(day: Day) -> float | None:
    """The share of `votes` that agreed with the side then ahead. Those cast at a tie are left
    out.
    """
    agreed = day.whole.so_far(_count_ballots)["agreed_today"]
    return mean(each for voter in {v.actor for v in _votes(day)} for each in agreed.get(voter, ()))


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


@once_a_day
def _wealth(day: Day) -> list[int]:
    in_hand = day.values("credits")
    return [cash + agent.get("deposit", 0) for cash, agent in zip(in_hand, day.living, strict=True)]


@once_a_day
def _transfers(day: Day) -> list[Event]:
    agents = day.state["agent"]
    return [
        payment
        for payment in day.events("payment")
        if payment.data.get("reason") == "logged"
        or (
            payment.data.get("payer") in agents
            and payment.data.get("payee") in agents
            and payment.data.get("reason") not in ("theft", "estate")
            and payment.data["payer"] != payment.data["payee"]
        )
    ]


@metric("economy", finest="model", between=(0, 1), label="Gini coefficient")
def gini(day: Day) -> float | None:
    """Gini's coefficient of the living agents' wealth: 0 if all have the same, and 1 − 1/n if one
    has it all.
    """
    ranked = sorted(_wealth(day))
    n, total = len(ranked), sum(ranked)
    if not total:
        return 0.0 if n else None
    return sum((2 * rank - n - 1) * held for rank, held in enumerate(ranked, 1)) / (n * total)


@metric("economy")
def mean_wealth(day: Day) -> float | None:
    """The living agents' mean wealth, in credits."""
    return mean(_wealth(day))


@metric("economy", between=(0, 1), label="share of agents solvent")
def solvent_share(day: Day) -> float | None:
    """The share of living agents that have any wealth."""
    return mean([held > 0 for held in _wealth(day)])


@metric("economy")
def transfers(day: Day) -> int:
    """Payments from one agent to another. Theft and inheritance do not count."""
    return len(_transfers(day))


@metric("economy")
def transfer_volume(day: Day) -> float:
    """The credits that those payments moved."""
    day.require("amount")
    amounts = [payment.data.get("amount") for payment in _transfers(day)]
    if None in amounts:
        raise Unknown
    volume: float = sum(filter(None, amounts))
    return volume


def _food(day: Day, table: str) -> list[Entity]:
    if not day.state.get(table):  # An imported log, or a town from before there was a commons.
        raise Unknown
    return list(day.state[table].values())


def _food_events(day: Day, kind: str) -> Sequence[Event]:
    _food(day, "commons")
    return day.events(kind)


@metric("food", finest="world", between=(0, 1), label="fullness of the commons")
def commons_share(day: Day) -> float | None:
    """How full the commons is, at the day's end."""
    wards = _food(day, "commons")
    return ratio(sum(each["stock"] for each in wards), sum(each["capacity"] for each in wards))


@metric("food", finest="world")
def meals_in_store(day: Day) -> int:
    """Meals in the town's store, at the day's end."""
    return sum(store["meals"] for store in _food(day, "store"))


@metric("food")
def meals_made(day: Day) -> int:
    """Meals brought in by shifts, and taken from gardens."""
    return sum(e.data["meals"] for kind in ("haul", "harvest") for e in _food_events(day, kind))


@metric("food")
def meals_eaten(day: Day) -> int:
    """Meals eaten, from the store or a pack."""
    return sum(meal.data["meals"] for meal in _food_events(day, "meal"))


@metric("food", between=(0, 1), label="share of shifts worked in crews")
def crew_share(day: Day) -> float | None:
    """The share of shifts on the commons that were worked with others."""
    return mean(haul.data["hands"] > 1 for haul in _food_events(day, "haul"))


@once_a_day
def _hours_of_energy(day: Day) -> list[float]:
    return [max(0, until - day.minute) / 60 for until in day.values("energy_until")]


@metric("agent health")
def lowest_energy(day: Day) -> float | None:
    """The hours of energy left to the weakest living agent, at the day's end."""
    return min(_hours_of_energy(day), default=None)


@metric("agent health")
def mean_energy(day: Day) -> float | None:
    """The living agents' mean hours of energy, at the day's end."""
    return mean(_hours_of_energy(day))


@metric("agent health", label="number at zero energy")
def agents_at_zero_energy(day: Day) -> int:
    """Living agents with no energy left, at the day's end."""
    return _hours_of_energy(day).count(0)
