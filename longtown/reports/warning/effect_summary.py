"""The effect of interventions, as figures, JSON and text for the terminal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from longtown.experiments.prevention import Pair, mean_over
from longtown.files.numbers import counted, dollars, number
from longtown.reports.warning.summary import estimate_keys
from longtown.telemetry.analysis import Analysis
from longtown.telemetry.outcomes import limits_of
from longtown.telemetry.statistics import Estimate

MONEY = "cost_usd"
BY_CHANCE = (
    "A false alarm is a world whose fork stood. Some of those stood by luck, which counts "
    "against the intervention there, but not over all pairs."
)


def prevented_in(pairs: Sequence[Pair]) -> Estimate:
    """Collapses without the interventions, less those with them."""
    share = mean_over(pairs, lambda pair: pair.control.collapsed - pair.treated.collapsed, -1, 1)
    value, low, high = (x and x * len(pairs) for x in (share.value, share.low, share.high))
    return Estimate(round(value or 0), share.n, low, high)


def _change(measure: str, pair: Pair) -> float | None:
    after, before = (
        arm.cost_usd if measure == MONEY else arm.measures[measure]
        for arm in (pair.treated, pair.control)
    )
    return None if after is None or before is None else after - before


@dataclass(frozen=True)
class InterventionEffect:
    """`cost_usd` is what the forks cost. `n_missed` collapsed with no alarm."""

    source: str
    outcome: str
    played_by: str | None
    draws: int
    pairs: list[Pair] = field(repr=False)
    n_without_alarm: int
    n_missed: int
    cost_usd: float | None
    cautions: list[str]
    analysis: Analysis = field(repr=False)
    report: Path | None = None

    @property
    def prevented(self) -> Estimate:
        return prevented_in(self.pairs)

    @property
    def false_alarms(self) -> list[Pair]:
        return [pair for pair in self.pairs if not pair.control.collapsed]

    @property
    def verdict(self) -> str:
        found = self.prevented
        if found.low is not None and found.low > 0:
            return "prevents"
        return "causes" if found.high is not None and found.high < 0 else "not shown"

    def by_condition(self) -> dict[str, list[Pair]]:
        names = dict.fromkeys(pair.condition for pair in self.pairs if pair.condition)
        return {name: [pair for pair in self.pairs if pair.condition == name] for name in names}

    def changes(self, pairs: Sequence[Pair]) -> dict[str, Estimate]:
        """Each measure, and the models' bill, with the interventions less without."""
        found = {}
        for measure in (*self.pairs[0].treated.measures, MONEY):
            least, most = (0, inf) if measure == MONEY else limits_of(measure, self.analysis)
            found[measure] = mean_over(pairs, partial(_change, measure), least - most, most - least)
        return found

    def summary(self) -> dict[str, Any]:
        """The figures as plain data, as `--json` prints them."""

        def counts(pairs: Sequence[Pair]) -> dict[str, Any]:
            return estimate_keys("prevented", prevented_in(pairs)) | {
                "n_pairs": len(pairs),
                "n_collapsed_with": sum(pair.treated.collapsed for pair in pairs),
                "n_collapsed_without": sum(pair.control.collapsed for pair in pairs),
                "n_false_alarms": sum(not pair.control.collapsed for pair in pairs),
            }

        def changes(pairs: Sequence[Pair]) -> dict[str, Any]:
            return {name: estimate_keys("change", x) for name, x in self.changes(pairs).items()}

        plain = ("source", "outcome", "played_by", "draws", "n_without_alarm", "n_missed")
        return {
            **counts(self.pairs),
            "verdict": self.verdict,
            **{name: getattr(self, name) for name in (*plain, "cost_usd", "cautions")},
            "false_alarm_cost": changes(self.false_alarms),
            "changes": changes(self.pairs),
            "by_condition": {name: counts(own) for name, own in self.by_condition().items()},
            "pairs": [asdict(pair) | {"result": pair.result} for pair in self.pairs],
            "report": self.report and str(self.report),
        }

    def findings(self) -> list[str]:
        """The answer first, then the counts behind it."""
        found, results = self.prevented, Counter(pair.result for pair in self.pairs)
        what = "collapses" if self.outcome == "collapse" else f"cases of '{self.outcome}'"
        interval = "too few for an interval"
        if found.low is not None and found.high is not None:
            interval = f"95% interval {found.low:.1f} to {found.high:.1f}".replace("-", "\u2212")
        answer = {
            "prevents": f"The interventions prevented {what}",
            "causes": f"The interventions caused more {what} than they prevented",
            "not shown": f"The interventions are not shown to prevent {what}",
        }[self.verdict]
        runs = counted(len({pair.run for pair in self.pairs}), "run")
        compared = (
            f"{counted(self.draws, 'pair')} of forks with new luck, from each of {runs}"
            if self.draws
            else f"{runs}, each beside a fork without them"
        ).replace("each of 1 run", "the run")
        anyway, harmed = results["collapsed anyway"], results["false alarm, then collapsed"]
        missed = (
            f"The alarm never acted in {counted(self.n_without_alarm, 'other run')}, of which "
            f"{self.n_missed} collapsed."
        )
        return [
            f"{answer}: {found.value:g} prevented on balance ({interval}).",
            f"Compared: {compared}. {results['prevented'] + anyway} collapsed without them, and "
            f"{anyway + harmed} with them.",
            f"False alarms, where the world stood without them: {len(self.false_alarms)}. Of "
            f"those, {harmed} collapsed with them.",
            *[missed] * bool(self.n_without_alarm),
        ]

    def label_of(self, measure: str) -> str:
        if measure == MONEY:
            return "model calls, in dollars"
        return measure.replace("days standing", f"{self.analysis.unit}s standing")

    def __str__(self) -> str:
        def cell(change: Estimate) -> str:
            interval = f" [{number(change.low)}, {number(change.high)}]" * (change.low is not None)
            return "-" if change.value is None else f"{number(change.value)}{interval}"

        wasted, overall = self.changes(self.false_alarms), self.changes(self.pairs)
        rows = [("change for each world", "after a false alarm", "over all pairs")]
        rows += [(self.label_of(name), cell(wasted[name]), cell(overall[name])) for name in overall]
        widths = [max(len(row[column]) for row in rows) + 2 for column in range(2)]
        lines = [
            f"Interventions in {self.source}{f' ({self.played_by})' if self.played_by else ''}",
            *self.findings(),
            "",
            *(f"  {a:<{widths[0]}}{b:<{widths[1]}}{c}" for a, b, c in rows),
            "",
            *[BY_CHANCE] * bool(self.false_alarms),
            *self.cautions,
            *[f"The forks cost {dollars(self.cost_usd)}."] * (self.cost_usd != 0),
        ]
        return "\n".join([*lines, *[f"Report: {self.report}"] * bool(self.report)]).rstrip()
