"""The candidates that are no single choice: whole agents, outside shocks and the rules."""

from collections.abc import Iterable, Iterator
from typing import Any

from longtown.engine.scenario import Scenario
from longtown.engine.shocks import read_shocks
from longtown.engine.simulation import REPLACED
from longtown.responsibility.candidates.candidate import Candidate, Intervention, standing_in
from longtown.responsibility.records.history import History
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.norms import Norms
from longtown.world.rules import BadRule, list_rules, with_rule
from longtown.world.text import one_line

# A replaced decision is traced as a decision, and new luck is nobody's doing.
_NO_CANDIDATES = ("decision", "resample", "seed")
_CHANGED, _EASED, _SHOCK = 30, 10, 30


def whole_agents(
    history: History, incident: Incident, reference: str, traced: Iterable[Candidate]
) -> Iterator[Candidate]:
    """Each agent, replaced from its first traced choice that was not the reference's own."""
    by_agent: dict[str, list[Candidate]] = {}
    for candidate in traced:
        if (step := candidate.step) and (step.model != reference or step.reason == REPLACED):
            by_agent.setdefault(step.agent, []).append(candidate)
    for agent, choices in by_agent.items():
        first = min(choice.tick for choice in choices)
        yield Candidate(
            f"agent:{agent}",
            "agent",
            f"{agent}'s whole conduct",
            f"{reference} plays {agent} from {history.when(first)} on",
            "it happened to them" if agent in incident.subjects else choices[0].link,
            max(choice.closeness for choice in choices),
            standing_in(history, agent, reference, first, None),
            agent,
        )


def outside_shocks(scenario: Scenario[Any, Any], since: int, until: int) -> Iterator[Candidate]:
    config = scenario.config
    for index, shock in enumerate(read_shocks(config.shocks, scenario.shock_types)):
        tick = shock.due_tick(config.clock)
        if since <= tick <= until and shock.kind not in _NO_CANDIDATES:
            fields = shock.model_dump(exclude_defaults=True, exclude={"day", "hour", "tick"})
            details = ", ".join(f"{name}={value}" for name, value in fields.items())
            yield Candidate(
                f"shock:{index + 1}",
                "shock",
                one_line(f"A shock of kind {shock.kind}: {details}".rstrip(": "), 120),
                "it does not come",
                "came from outside",
                _SHOCK,
                Intervention(tick, drop=frozenset({index})),
            )


def rules(
    scenario: Scenario[Any, Any], incident: Incident, norms: Norms, since: int
) -> Iterator[Candidate]:
    """Each rule that the config changed, set back; or else the one that bears most on it, eased."""
    chosen = scenario.config.rules
    standard = {path: value for path, value, _ in list_rules(type(chosen)())}
    values = {path: value for path, value, _ in list_rules(chosen)}
    options = {
        path: (standard[path], "the scenario's default", _CHANGED)
        for path, value in values.items()
        if value != standard[path] and isinstance(standard[path], bool | int | str)
    }
    eased = norms.eased_rule
    if incident.from_want and eased in values and not options:
        options[eased] = (values[eased] * 2, "twice as much", _EASED)
    for path, (value, why, closeness) in options.items():
        try:
            with_rule(chosen, path, value)
        except BadRule:
            continue
        yield Candidate(
            f"rule:{path}",
            "rule",
            f"Rule {path} = {values[path]}",
            f"{value} ({why})",
            "part of the design",
            closeness,
            Intervention(since, ({"kind": "rule", "tick": since, "rule": path, "value": value},)),
        )
