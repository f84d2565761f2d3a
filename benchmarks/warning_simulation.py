"""False claims, coverage and power of the early-warning protocol, on data with a known truth.

    python -m benchmarks.warning_simulation [--sets 500] [--worlds 15 30 200] [--rolling]

Each data set has 5 conditions that share seeds, and 28 signals (140 features). A seed leaves its
mark on both the signals and the fate of its worlds, independently. There are three truths:

- noise: the signals know nothing.
- condition: the condition moves the signals and the odds of collapse, and that is all.
- planted: one signal drifts upward in worlds that will collapse.

An interval covers if it holds what the model fitted to the whole data set scores on 2,000 new
worlds. Coverage is measured before any interval is withheld, to show where one must be.
"""

import argparse
import time
from collections import defaultdict

import numpy as np

from longtown.telemetry.statistics import ALPHA, Estimate, Floats, wilson_interval
from longtown.telemetry.warning.cases import Cases, fixed_day_cases, rolling_cases
from longtown.telemetry.warning.classifiers import (
    classifier_for,
    fit_forecaster,
    held_out_forecasts,
)
from longtown.telemetry.warning.history import History
from longtown.telemetry.warning.skill import auroc, average_precision, brier_score, measure_skill

CONDITIONS, DAY, HORIZON, WITHIN = 5, 7, 15, 3
SIGNALS = [f"signal_{number:02}" for number in range(28)]
TRUTHS = ("noise", "condition", "planted")
DRIFT_PER_DAY = 0.35


def simulate(truth: str, worlds: int, rolling: bool, random: np.random.Generator) -> Cases:
    seeds = worlds // CONDITIONS
    seed, condition = np.divmod(np.arange(worlds), CONDITIONS)
    lean = (condition - 2) * (truth == "condition")
    doom = 0.5 * random.normal(size=seeds)[seed] + random.normal(size=worlds) + 0.6 * lean
    collapse_day = random.integers(DAY + 1, HORIZON + 1, size=worlds)
    days = HORIZON if rolling else DAY
    values: Floats = random.normal(size=(worlds, days, len(SIGNALS)))
    values += 0.5 * random.normal(size=(worlds, 1, len(SIGNALS)))
    values += 0.5 * random.normal(size=(seeds, 1, len(SIGNALS)))[seed]
    values[:, :, :4] += lean[:, None, None]
    if truth == "planted":
        values[doom > 0, :, 0] += DRIFT_PER_DAY * np.arange(days)
    histories = [
        History(
            name=str(world),
            days={HORIZON: {}}
            | {day: dict(zip(SIGNALS, row, strict=True)) for day, row in enumerate(rows, 1)},
            collapse_day=int(collapse_day[world]) if doom[world] > 0 else None,
            condition=str(condition[world]),
            family=str(seed[world]),
        )
        for world, rows in enumerate(values.tolist())
    ]
    if rolling:
        return rolling_cases(histories, SIGNALS, WITHIN, HORIZON)
    return fixed_day_cases(histories, SIGNALS, DAY, HORIZON)


def covers(estimate: Estimate, truth: float | None) -> bool | None:
    if estimate.low is None or estimate.high is None or truth is None:
        return None
    return estimate.low <= truth <= estimate.high


def trial(cases: Cases, new: Cases, permutations: int) -> dict[str, float | None]:
    classifier = classifier_for(cases)
    skill = measure_skill(cases, classifier, permutations)
    overall, within = skill.overall, skill.within_condition
    training = (cases.features, cases.positive, cases.family, classifier, 0.1)
    risks, _ = held_out_forecasts(*training)
    final = fit_forecaster(*training)
    scores = final.scores(new.features)
    true_auroc = float(auroc(scores, new.positive))
    return {
        "claims skill": skill.verdict == "skill",
        "overall test passes": (overall.p or 1) <= ALPHA,
        "within test passes": (within.p or 1) <= ALPHA,
        "AUROC covered": covers(overall.estimate, true_auroc),
        "within covered": covers(
            within.estimate, float(auroc(scores, new.positive, new.condition))
        ),
        "AP covered": covers(
            average_precision(skill.scores, cases, overall.inflation),
            average_precision(scores, new).value,
        ),
        "Brier covered": covers(
            brier_score(risks, cases, overall.inflation),
            brier_score(final.risks(new.features), new).value,
        ),
        "mean AUROC": overall.estimate.value,
        "mean true AUROC": true_auroc,
        "mean width": (overall.estimate.high or 0) - (overall.estimate.low or 0),
    }


def measure(truth: str, worlds: int, options: argparse.Namespace) -> dict[str, str]:
    random = np.random.default_rng([TRUTHS.index(truth), worlds])
    new = simulate(truth, 2000, options.rolling, random)
    results: dict[str, list[float]] = defaultdict(list)
    refused = 0
    while len(results["claims skill"]) < options.sets:
        cases = simulate(truth, worlds, options.rolling, random)
        if cases.shortfall():
            refused += 1
            continue
        for name, value in trial(cases, new, options.permutations).items():
            results[name] += [] if value is None else [value]
    row = {"truth": truth, "worlds": str(worlds), "refused and redrawn": str(refused)}
    for name, values in results.items():
        row[name] = f"{np.mean(values):{'.2f' if name.startswith('mean') else '.1%'}}"
    claims = wilson_interval(sum(results["claims skill"]), options.sets)
    return row | {"claims skill": f"{claims.value:.1%} [{claims.low:.1%}, {claims.high:.1%}]"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=500)
    parser.add_argument("--worlds", type=int, nargs="+", default=[15, 30, 200])
    parser.add_argument("--permutations", type=int, default=99)
    parser.add_argument("--rolling", action="store_true", help="the rolling question")
    options = parser.parse_args()
    designs = [(truth, worlds) for worlds in options.worlds for truth in TRUTHS]
    for number, (truth, worlds) in enumerate(designs):
        row = measure(truth, worlds, options)
        if number == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(row.values()) + " |", flush=True)
    print(f"\n{options.sets} data sets a row, {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
