"""How a run ended, and the measures that sum it up in one number, such as `total actions`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from math import fsum, inf
from statistics import fmean
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.files.expressions import Expression
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import Analysis, analysis_of
from longtown.telemetry.daily import read_metrics

Row = Mapping[str, Any]
COLLAPSED, DAYS_STANDING = OF_THE_ENDING = ("collapsed", "days standing")
_MOST_CHARTED = 6
_SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "": fmean,
    "total": sum,
    "final": lambda values: values[-1],
    "highest": max,
    "lowest": min,
}


def metric_in(measure: str) -> str:
    return measure.rpartition(" ")[2]


def charted_measures(analysis: Analysis) -> Sequence[str]:
    """The few that sum up a run, day by day."""
    return analysis.charted or analysis.headline or [*analysis.own_metrics][:_MOST_CHARTED]


def summarise(measure: str, days: Sequence[Row], analysis: Analysis) -> float | None:
    """A metric's name alone is its mean over the days on which it was defined.

    A rate is weighted by what it is per, so that a last survivor's day counts for little.
    """
    summary, _, name = measure.rpartition(" ")
    name = _spelt(name, days[0] if days else ())
    known = [day for day in days if day.get(name) is not None]
    values = [day[name] for day in known]
    metric = analysis.metrics.get(name)
    per = metric.per if metric and not summary else None
    weights = [day.get(per) or 0 for day in known] if per else []
    if any(weights):
        return fmean(values, weights)
    return _SUMMARIES[summary](values) if values else None


def limits_of(measure: str, analysis: Analysis) -> tuple[float, float]:
    """The least and the most that it can be."""
    if measure in OF_THE_ENDING or measure.startswith("share "):
        return 0.0, inf if measure == DAYS_STANDING else 1.0
    metric = analysis.metrics.get(_spelt(metric_in(measure), analysis.metrics))
    least, most = (metric and metric.between) or (None, None)
    if measure.startswith("total "):
        least, most = (0 if least is not None and least >= 0 else None), None
    return -inf if least is None else float(least), inf if most is None else float(most)


def check_measure(name: str, metrics: Collection[str], source: str) -> None:
    summary, _, metric = name.rpartition(" ")
    known_metric = _spelt(metric, metrics) in metrics
    if name not in OF_THE_ENDING and not (summary in _SUMMARIES and known_metric):
        known = [*OF_THE_ENDING, *(f"{s} {m}".strip() for s in _SUMMARIES for m in metrics)]
        raise BadInput(
            f"{source}: there is no measure '{name}'.{did_you_mean(name, known)} A measure is "
            "collapsed, days standing, or one of `longtown metrics`, alone or after total, final, "
            "highest or lowest."
        )


def _spelt(name: str, names: Collection[str]) -> str:
    if name in names:
        return name
    return next((each for each in names if each.casefold() == name.casefold()), name)


@dataclass(frozen=True)
class Ending:
    """`known` says whether anything tells a collapse from survival."""

    label: str | None
    collapse_day: int | None
    known: bool


@dataclass(frozen=True)
class OutcomeRules:
    """The rules of one run, which started with so many `agents`."""

    analysis: Analysis
    settings: Mapping[str, Any]
    agents: int

    @classmethod
    def of(cls, analysis: Analysis, config: Mapping[str, Any], agents: int) -> "OutcomeRules":
        return cls(analysis, analysis.thresholds | (config.get("outcome") or {}), agents)

    def _own_rule(self) -> Expression | None:
        text = self.settings["collapsed_when"]
        return Expression(text, where="outcome.collapsed_when") if text else None

    def check(self) -> None:
        """Refuse a rule or a declaration that names no metric."""
        analysis, rule = self.analysis, self._own_rule()
        metrics = analysis.metrics
        for name in sorted(rule.names - {"day", *metrics}) if rule else ():
            raise BadInput(
                f"outcome.collapsed_when: there is no metric '{name}'."
                f"{did_you_mean(name, metrics) or ' `longtown metrics` lists them.'}"
            )
        if analysis.built_in:
            return
        for key in ("headline", "charted", "behaviours", "signals", "baselines"):
            for name in getattr(analysis, key):
                check_measure(name, metrics, f"plugins: the scenario's {key}")
        where = "plugins: the scenario's labels or goals"
        for text in (*analysis.labels.values(), *analysis.goals):
            for name in sorted(Expression(text, where).names - self.settings.keys()):
                check_measure(self._measure_named(name), metrics, where)

    def is_collapsed(self, day: Row) -> bool | None:
        """By the day's metrics. None if they cannot tell, or if the scenario's outcome decides."""
        if rule := self._own_rule():
            held = rule.evaluate({name: day.get(name) for name in rule.names})
            return None if held is None else bool(held)
        if day.get("alive") is None or self.analysis.collapse:
            return None
        return bool(day["alive"] < self.settings["collapsed_below"] * self.agents)

    def ending(
        self, days: Sequence[Row], outcomes: Sequence[tuple[int, str | None]] = ()
    ) -> Ending:
        """`outcomes` holds each day with what the scenario then gave as its outcome."""
        by_rule = [(day["day"], self.is_collapsed(day)) for day in days]
        rule_tells = any(held is not None for _, held in by_rule)
        declared = () if self._own_rule() else self.analysis.collapse
        # An outcome may change its mind, so a collapse dates from when it last became one.
        streak = takewhile(lambda each: each[1] in (COLLAPSED, *declared), reversed(outcomes))
        first = min(
            [*(day for day, _ in streak), *(d for d, held in by_rule if held)], default=None
        )
        if label := outcomes[-1][1] if outcomes else None:
            # With no word on its outcomes, a world in which all live has not been shown to stand.
            return Ending(
                label, first, bool(first or declared or (self._own_rule() and rule_tells))
            )
        if first or not (rule_tells or declared):
            return Ending(COLLAPSED if first else None, first, bool(first))
        for label, rule in self.analysis.labels.items():
            if (held := self._holds(rule, days)) is not False:
                return Ending(label if held else None, None, True)
        return Ending(None, None, True)

    def goals_met(self, days: Sequence[Row], collapsed: bool | None) -> float | None:
        """The weighted share of the scenario's goals that hold, among those that can be told."""
        judged = [(self._holds(g, days, collapsed), w) for g, w in self.analysis.goals.items()]
        total = fsum(weight for held, weight in judged if held is not None)
        if not (days and total):
            return None
        # An empty world breaks no rule, and that is no achievement.
        return 0.0 if days[-1].get("alive") == 0 else fsum(w for held, w in judged if held) / total

    def _holds(self, text: str, days: Sequence[Row], collapsed: bool | None = False) -> bool | None:
        rule, given = (
            Expression(text, "the scenario's rule"),
            {COLLAPSED: collapsed, **self.settings},
        )
        values = {
            name: summarise(self._measure_named(name), days, self.analysis)
            for name in rule.names - given.keys()
        }
        held = rule.evaluate(given | values)
        return None if held is None else bool(held)

    def _measure_named(self, name: str) -> str:
        """A rule writes `total actions` as `total_actions`."""
        is_summary = name not in self.analysis.metrics and name.partition("_")[0] in _SUMMARIES
        return name.replace("_", " ", 1) if is_summary else name


def outcomes_by_day(db: Database, run: StoredRun) -> list[tuple[int, str | None]]:
    """What the scenario gave as its outcome at each day's end, and at the run's last tick."""
    rows = read_rows(db, run, "ticks", ticks=(1, run.tick), columns=("tick", "day", "outcome"))
    return [
        (row["day"], row["outcome"])
        for row in rows
        if row["tick"] % run.ticks_per_day == 0 or row["tick"] == run.tick
    ]


def endings_of(
    db: Database,
    runs: Iterable[StoredRun],
    days: Iterable[Sequence[Row]],
    plugins: Sequence[str] = (),
) -> list[Ending]:
    """Of some runs that are to be compared, from their records and their `days` of metrics."""
    endings, declared = [], False
    for run, rows in zip(runs, days, strict=True):
        analysis, outcomes = analysis_of(run, plugins), outcomes_by_day(db, run)
        if run.outcome and outcomes and run.outcome not in analysis.labels:
            outcomes[-1] = (outcomes[-1][0], run.outcome)  # Format 0001 stored only this one.
        found = OutcomeRules.of(analysis, run.config, run.agents).ending(rows, outcomes)
        endings.append(found)
        declared = declared or bool(analysis.collapse)
    if declared or not any(ending.collapse_day for ending in endings):
        return endings
    if any(ending.label == COLLAPSED for ending in endings):
        # Where that is a label, it must mean the same as the measure of that name.
        endings = [
            e if e.label in (COLLAPSED, None) else Ending(e.label, None, True) for e in endings
        ]
    # Once one has collapsed, the other outcomes are survival.
    return [replace(ending, known=ending.known or bool(ending.label)) for ending in endings]


def up_to(db: Database, run: StoredRun, tick: int, *, measure: bool = True) -> StoredRun:
    """A run that was played on beyond `tick`, as if it had been planned to end there."""
    if run.planned_ticks <= tick or run.status == "imported":
        return run
    if run.tick < tick:
        return replace(run, planned_ticks=tick)
    (last,) = read_rows(db, run, "ticks", ticks=(tick, tick))
    state = {"alive": last["alive"], "state_hash": last["state_hash"], "reason": None}
    cut = replace(run, tick=tick, planned_ticks=tick, status="finished", **state)
    rules = OutcomeRules.of(analysis_of(run), run.config, run.agents)
    ending = rules.ending(read_metrics(db, cut, measure=measure), outcomes_by_day(db, cut))
    return replace(cut, outcome=ending.label, collapse_day=ending.collapse_day)
