"""An imported log's analysis: the metrics, headline and signals that its mapping declares."""

from collections.abc import Callable, Iterator
from functools import partial
from math import fsum
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.files.spellings import field_name
from longtown.scenarios.logs.mapping import LogMapping, MetricRule
from longtown.telemetry.analysis import Analysis, default_analysis
from longtown.telemetry.day import Day, Whole
from longtown.telemetry.metric import SCOPES, Metric, mean, metric, ratio
from longtown.telemetry.outcomes import COLLAPSED, OutcomeRules, check_measure

STATE = "state"  # The kind of event that holds a step's logged numbers.
_OF_ANY_WORLD = {None, "speech", "death", "kill", "bond"}
_MOST_IN_HEADLINE = 6
_OVER_AGENTS: dict[str, Callable[[list[float]], float | None]] = {
    "mean": mean,
    "lowest": lambda values: min(values, default=None),
}


@metric("model replies")
def lost_turns(day: Day) -> int:
    """Turns whose reply the source could not parse."""
    return sum(len(day.whole.by_agent[agent["id"]].troubles) for agent in day.agents)


@metric("model replies")
def turns(day: Day) -> int:
    """Turns taken, the lost ones included."""
    taken = sum(action.category != "death" for action in day.actions)
    return taken + int(lost_turns(day) or 0)


@metric("model replies", between=(0, 1), per="turns", label="share of turns lost")
def lost_share(day: Day) -> float | None:
    """`lost_turns` / `turns`."""
    return ratio(lost_turns(day), turns(day))


@metric("model replies")
def deaths_after_trouble(day: Day) -> int:
    """Deaths within three days or steps of a lost turn of the same agent."""
    return sum(bool(death.data.get("after_trouble")) for death in day.events("death"))


def analysis_from(mapping: LogMapping) -> Analysis:
    """It has the town's metrics only if it uses the town's kinds of act, or declares nothing."""
    own = {each.name: each for name, rule in mapping.metrics.items() for each in _of(name, rule)}
    headline = mapping.analysis.headline or tuple(own)[:_MOST_IN_HEADLINE]
    declared = {"headline": headline, "signals": mapping.analysis.signals}
    if mapping.records.unparsed:
        own |= {each.name: each for each in (lost_turns, turns, lost_share, deaths_after_trouble)}
    kinds = {rule.counts_as for rule in mapping.tools.values()}
    uses_town = kinds - _OF_ANY_WORLD or "crime" in map(field_name, mapping.categories)
    if uses_town or not (mapping.metrics or mapping.time.unit):
        base = default_analysis()
    else:
        endings = {COLLAPSED: "It collapsed", "survived": "It did not collapse"}
        base = Analysis(labels={"survived": "true"}, endings=endings, turning_points=("death",))
        declared["charted"] = headline
    fields = {name: getattr(base, name) for name in Analysis.model_fields}
    fields |= {name: value for name, value in declared.items() if value}
    fields |= {"own_metrics": own, "unit": mapping.time.unit or "day"}
    analysis = Analysis.model_construct(**fields)
    for measure in mapping.analysis.headline:
        check_measure(measure, analysis.metrics, "The mapping's analysis.headline")
    for name in sorted(set(mapping.analysis.signals) - analysis.metrics.keys()):
        hint = did_you_mean(name, analysis.metrics)
        raise BadInput(f"The mapping's analysis.signals: there is no metric '{name}'.{hint}")
    OutcomeRules.of(analysis, {"outcome": dict(mapping.outcome)}, 0).check()
    return analysis


def _of(name: str, rule: MetricRule) -> Iterator[Metric]:
    if rule.count:
        tools = frozenset(map(field_name, rule.count))
        about = f"Calls that did not fail, of: {', '.join(rule.count)}."
        yield Metric(name, "acts", about, SCOPES, (0, None), function=partial(_count, tools))
    elif rule.sum:
        about = f"The sum of the log's `{rule.sum}`."
        yield Metric(name, "acts", about, SCOPES, function=partial(_sum, name))
    elif rule.world:
        about = f"The latest value of the log's `{rule.world}`."
        yield Metric(name, STATE, about, SCOPES[:1], function=partial(_of_world, name))
    else:
        for word, summary in _OVER_AGENTS.items():
            about = f"The {word}, over living agents, of the latest `{rule.agent}` of each."
            function = partial(_of_agents, name, summary)
            yield Metric(f"{word}_{name}", STATE, about, SCOPES, function=function)


def _count(tools: frozenset[str], day: Day) -> int:
    return sum(field_name(each.tool) in tools and each.ok is not False for each in day.actions)


def _sum(name: str, day: Day) -> float:
    return fsum(event.data.get(name, 0) for event in day.events(STATE))


def _latest(whole: Whole, latest: dict[str, Any]) -> None:
    """By agent, and under "" for the world. A value holds until the next is logged."""
    for event in whole.everyone.events.get(STATE, ()):
        latest.setdefault(event.actor or "", {}).update(event.data)


def _of_world(name: str, day: Day) -> float | None:
    value: float | None = day.whole.so_far(_latest).get("", {}).get(name)
    return value


def _of_agents(name: str, summary: Callable[[list[float]], float | None], day: Day) -> float | None:
    latest = day.whole.so_far(_latest)
    known = (latest.get(agent["id"], {}) for agent in day.agents if agent["alive"] is not False)
    return summary([values[name] for values in known if name in values])
