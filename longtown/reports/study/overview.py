"""The top of the report: how much evidence there is, what limits it, and what it shows."""

from collections import Counter
from collections.abc import Sequence

from longtown.agents.prices import total_cost
from longtown.agents.settings import STAND_INS
from longtown.experiments.played_by import route_of
from longtown.experiments.study.analysis.contrasts import SEEDS_TO_RANK, Finding
from longtown.experiments.study.analysis.trials import Evidence
from longtown.experiments.study.record import prompt_budgets
from longtown.experiments.study.roster import FAILED, FINISHED
from longtown.files.numbers import counted, dollars, number
from longtown.reports.study.findings import sentence
from longtown.reports.study.methods import tool_modes
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import SCRIPTED_CAUTION
from longtown.telemetry.statistics import ALPHA, smallest_sign_flip_p

_MOST_LISTED = 8


def add_overview(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
    finished = sum(trial.status == FINISHED for trial in evidence.trials)
    cost = total_cost(trial.cost_usd for trial in evidence.trials if trial.run)
    report.facts(
        {
            "Conditions": str(len(evidence.conditions)),
            "Complete seeds": str(len(evidence.complete_seeds)),
            "Runs finished": f"{finished} of {len(evidence.trials)}",
            "Smallest possible p": number(smallest_p(evidence)),
            "Cost": dollars(cost),
        }
    )
    for caution in cautions(evidence):
        report.caution(caution)
    report.section("Findings")
    lead, *listed = highlights(evidence, findings)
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
    return [caution for caution, applies in raised.items() if applies]


def highlights(evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    """A sentence on the whole, then one on each of the clearest differences."""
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
    if planned:
        leads = counted(verdicts["lead"], "lead")
        lead += f" Exploration gave {leads} in {len(tested) - planned} more."
    elif verdicts["differs"]:
        lead += " The study file planned none, so confirm them on new seeds."
    clear = [finding for finding in tested if finding.verdict in ("differs", "lead")]
    clear.sort(key=lambda f: (not f.planned, f.adjusted_p, -abs(f.effect_size or 1e9)))
    rest = len(clear) - _MOST_LISTED
    more = [f"The report's tables have {rest} more."] if rest > 0 else []
    return [lead, *map(sentence, clear[:_MOST_LISTED]), *more]
