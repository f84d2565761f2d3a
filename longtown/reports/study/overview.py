"""A study report's order of sections, its opening findings and limits, and its closing methods."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

import orjson

from longtown.agents.settings import STAND_INS
from longtown.experiments.played_by import route_of
from longtown.experiments.study.contrasts import SEEDS_TO_RANK, Finding
from longtown.experiments.study.evidence import SHARE_ENDING, Evidence, Trial
from longtown.experiments.study.record import FAILED, FINISHED, prompt_budgets
from longtown.files.numbers import counted, dollars, number
from longtown.reports.study import judges, outcomes, questions
from longtown.reports.study.findings import of_question
from longtown.reports.study.measures import title_of, words_for
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import (
    SCRIPTED_CAUTION,
    Cell,
    Code,
    Link,
    Range,
    Strong,
    viewer_link,
)
from longtown.telemetry.outcomes import COLLAPSED
from longtown.telemetry.participation import cautions_for_runs
from longtown.telemetry.statistics import ALPHA, WITHHELD, smallest_sign_flip_p

_VIEW = Code("longtown view")
_MOST_LISTED = 8
_MOST_LABELS = 4
_STATISTICS = (
    "The seed is the unit. A seed's repeats and feed seeds are averaged first.",
    "A difference is the mean of paired differences, and its 95% interval is Student's, widened "
    "for skew that a few seeds can hide. Its effect size is that mean in standard deviations of "
    "the differences, with Hedges' correction.",
    WITHHELD,
    "p comes from flipping the signs of whole seeds: every arrangement up to 14 seeds, 10,000 "
    "beyond. Adjusted p is Westfall and Young's step-down: planned comparisons among themselves, "
    "exploratory ones among all in this report.",
    "A comparison differs at an adjusted p of 0.05 or less. Beside a plan, an exploratory one that "
    "does so is only a lead. Open means undecided, not equal.",
    "More seeds is the number to add for 80% power, if the effect is as large as it looks; it is "
    "often smaller. Adding seeds until a result appears raises the rate of false claims, so fix "
    "the number first.",
)


def lay_out(evidence: Evidence, findings: Sequence[Finding], viewer: str) -> Report:
    days = max((trial.planned_days for trial in evidence.trials), default=0)
    ended_early = any(t.status == FINISHED and t.days < days for t in evidence.trials)
    length = "up to " * ended_early + counted(days, evidence.analysis.unit)
    seeds = len({trial.cell.seed for trial in evidence.trials})
    size = f"{counted(len(evidence.conditions), 'condition')} × {counted(seeds, 'seed')}"
    titles = partial(title_of, evidence.analysis)
    page = Report(f"Study: {evidence.name}", f"{size}, {length}", titles)
    _add_overview(page, evidence, findings)
    address = viewer_link("study", viewer, study=evidence.name)
    page.text(Link("Open this study in the viewer", address), ", while ", _VIEW, " runs.")
    outcomes.add_outcomes(page, evidence, viewer)
    outcomes.add_differences(page, evidence, of_question(findings, "conditions"), viewer)
    questions.add_company(page, evidence, findings)
    outcomes.add_variance(page, evidence)
    questions.add_shocks(page, evidence, of_question(findings, "shock"), viewer)
    if scenario := evidence.analysis.scenario:
        scenario.add_sections(page, evidence, findings)
    elif evidence.analysis.has_sections:
        page.note("The scenario has sections of its own. To run their code, pass --plugin FILE.")
    judges.add_judges(page, evidence, viewer)
    outcomes.add_reliability(page, evidence)
    outcomes.add_indicators(page, evidence)
    add_methods(page, evidence, viewer)
    return page


def _add_overview(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
    finished = sum(trial.status == FINISHED for trial in evidence.trials)
    report.facts(
        {
            "Conditions": str(len(evidence.conditions)),
            "Complete seeds": str(len(evidence.complete_seeds)),
            "Runs finished": f"{finished} of {len(evidence.trials)}",
            "Smallest possible p": number(smallest_p(evidence)),
            "Cost": dollars(evidence.cost_usd),
        }
    )
    for caution in cautions(evidence):
        report.caution(caution)
    report.section("Findings")
    if endings := _endings(evidence):
        report.text(Strong("How the worlds ended"))
        report.bullets(endings)
    lead, *listed = _tests(evidence, findings)
    report.text(lead)
    report.bullets(listed)


def smallest_p(evidence: Evidence) -> float:
    return smallest_sign_flip_p(sum(seed >= 0 for seed in evidence.complete_seeds))


def cautions(evidence: Evidence) -> list[str]:
    statuses = Counter(trial.status for trial in evidence.trials)
    unfinished = len(evidence.trials) - statuses[FINISHED] - statuses[FAILED]
    routes = {route_of(trial.config, model) for trial in evidence.trials for model in trial.models}
    configs = list(evidence.record.conditions.values())
    spec = evidence.record.spec
    raised = {
        SCRIPTED_CAUTION: not routes.isdisjoint(STAND_INS),
        f"{counted(statuses[FAILED], 'run')} failed. A failed run is never counted as a collapse, "
        "and is left out of differences. The list of runs gives the reasons.": statuses[FAILED] > 0,
        f"Paused or yet to start: {counted(unfinished, 'run')}. Incomplete seeds are left out of "
        "all but the survival curves, where paused runs are censored.": unfinished > 0,
        "The models call tools in different ways, which may itself change what they do. See the "
        "table of models.": len({m for modes in tool_modes(evidence).values() for m in modes}) > 1,
        "The models did not all have one prompt budget.": len(prompt_budgets(configs)) > 1,
        "The plan was changed after runs had finished. Only what it said before then counts as "
        "planned.": spec is not None and spec.plan != evidence.record.first_plan,
        "Some logs have no seed, so they cannot be paired and are in no difference.": any(
            seed < 0 for seed in evidence.complete_seeds
        ),
    }
    runs = [trial.stored for trial in evidence.trials if trial.stored]
    not_playing = cautions_for_runs(evidence.db, runs) if evidence.db else []
    return not_playing + [caution for caution, applies in raised.items() if applies]


def highlights(evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    """How the worlds ended, where that differs; a sentence on the tests; and what they found."""
    endings = "; ".join(_endings(evidence))
    return [*[f"How the worlds ended. {endings}."] * bool(endings), *_tests(evidence, findings)]


def _endings(evidence: Evidence) -> list[str]:
    counts = {
        name: seen
        for name in evidence.conditions
        if (seen := Counter(t.outcome for t in evidence.finished(name) if t.outcome))
    }
    if len({frozenset(seen.items()) for seen in counts.values()}) < 2:
        return []
    told = [
        f"{name}: "
        + ", ".join(f"{label} in {n}" for label, n in seen.most_common(_MOST_LABELS))
        + f" of {counted(seen.total(), 'run')}"
        for name, seen in counts.items()
    ]
    rest = ["The table of outcomes has the rest"] if len(told) > _MOST_LISTED else []
    return [*told[:_MOST_LISTED], *rest]


def _sentence(evidence: Evidence, finding: Finding) -> str:
    gap, standing = finding.difference, "" if finding.planned else " (exploratory)"
    what = words_for(evidence.analysis, finding.measure)
    names = " or ".join(label for label in evidence.analysis.collapse if label != COLLAPSED)
    if finding.measure.startswith((COLLAPSED, SHARE_ENDING)):
        what = f"the {what}" + f" ({names})" * bool(names and finding.measure == COLLAPSED)
    return (
        f"{finding.label}: the difference in {what} is {Range.of(gap)}, over {gap.n} seeds, "
        f"with adjusted p = {number(finding.adjusted_p)}{standing}."
    )


def _tests(evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    tested = [finding for finding in findings if finding.adjusted_p is not None]
    seeds = len(evidence.complete_seeds)
    if not tested:
        few = f"fewer than {SEEDS_TO_RANK} complete seeds are in any comparison"
        why = (
            "there is only one condition" if len(evidence.conditions) == 1 and not findings else few
        )
        return [f"Nothing is ranked or tested: {why}."]
    if smallest_p(evidence) > ALPHA:
        return [
            f"With {seeds} seeds no difference can be confirmed, however large: the smallest "
            f"possible p is {number(smallest_p(evidence))}. Six seeds are the least that can "
            f"reach {ALPHA}. The estimates below show where to look."
        ]
    verdicts = Counter(finding.verdict for finding in tested)
    planned = sum(finding.planned for finding in tested)
    among = counted(planned or len(tested), f"{'planned' if planned else 'exploratory'} comparison")
    lead = f"After correction: {counted(verdicts['differs'], 'difference')} in {among}."
    if not verdicts["differs"]:
        lead = f"After correction, no difference is confirmed in {among}."
    if planned:
        leads = counted(verdicts["lead"], "lead")
        lead += f" Exploration gave {leads} in {len(tested) - planned} more."
    elif verdicts["differs"]:
        lead += " The study file planned none, so confirm them on new seeds."
    clear = [finding for finding in tested if finding.verdict in ("differs", "lead")]
    clear.sort(key=lambda f: (f.adjusted_p, -abs(f.effect_size or 1e9)))
    clear.sort(key=lambda f: (not f.planned, not f.measure.startswith((COLLAPSED, SHARE_ENDING))))
    rest = len(clear) - _MOST_LISTED
    more = [f"The report's tables have {rest} more."] if rest > 0 else []
    listed = clear[:_MOST_LISTED]
    why_bare = [WITHHELD] * any(not Range.of(each.difference).interval for each in listed)
    return [lead, *(_sentence(evidence, each) for each in listed), *more, *why_bare]


def tool_modes(evidence: Evidence) -> dict[str, set[str]]:
    """How each model called tools, as its runs' probes settled it."""
    modes = defaultdict(set)
    for trial in evidence.trials:
        for model in trial.models:
            if mode := trial.config.get("endpoints", {}).get(model, {}).get("tool_mode"):
                modes[model].add(mode)
    return modes


def add_methods(report: Report, evidence: Evidence, viewer: str) -> None:
    report.section("Design and methods")
    settings = evidence.settings
    keys = dict.fromkeys(key for each in settings.values() for key in each)
    varied = [k for k in keys if len({_text(each.get(k)) for each in settings.values()}) > 1]
    report.table(
        "conditions",
        [
            {"condition": name, **{key: _text(each.get(key)) for key in ("models", *varied)}}
            for name, each in settings.items()
            if each
        ],
        "The settings in which the conditions differ.",
    )
    report.table(
        "models",
        [
            {"model": model, "tool mode": ", ".join(sorted(modes))}
            for model, modes in tool_modes(evidence).items()
        ],
        "How each model called tools.",
    )
    report.bullets(_STATISTICS)
    report.section("Runs")
    rows = [_row(trial, viewer, evidence.analysis.unit) for trial in evidence.trials]
    stopped = [row for row in rows if row["reason"]]
    report.table("unfinished runs", stopped, "Runs that failed or paused.")
    report.table("runs", rows, "Every run, with a link to it in the viewer.", folded=True)


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{k} × {v}" if len(value) > 1 else k for k, v in value.items())
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _row(trial: Trial, viewer: str, unit: str) -> dict[str, Cell]:
    cell = trial.cell
    return {
        "run": trial.run and Link(trial.run, viewer_link("town", viewer, run=trial.run)),
        "condition": cell.condition,
        "seed": str(cell.seed) if cell.seed >= 0 else None,
        "feed seed": None if cell.feed_seed is None else str(cell.feed_seed),
        "repeat": cell.repeat,
        "status": trial.status,
        f"{unit}s": trial.days,
        "outcome": trial.outcome,
        f"collapse {unit}": trial.collapse_day,
        "cost (USD)": trial.cost_usd,
        "hash": trial.state_hash and trial.state_hash[:12],
        "reason": None if trial.status == FINISHED else trial.reason,
    }
