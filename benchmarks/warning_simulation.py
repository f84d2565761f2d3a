"""False claims, coverage and power of the early-warning protocol, on data with a known truth.

    python -m benchmarks.warning_simulation [--sets 30] [--worlds 30 200] [--rolling]

Each data set has conditions that share seeds, and 28 signals (140 features). A seed leaves its mark
on both the signals and the fate of its worlds, independently. There are six truths:

- noise: the signals know nothing.
- condition: the condition moves four signals and the odds of collapse, and that is all.
- one signal: it drifts upward in worlds that will collapse.
- both: the condition as above, and one signal that drifts.
- three signals, and many: each of 3 signals drifts, or each of 14 drifts a little.

Only the last two can beat the best baseline. `beats_baseline` also needs the tests against chance,
so the paired tests alone bound how often it is true. An interval covers if it holds what the model
fitted to the whole data set scores on 2,000 new worlds, and is counted even where it is withheld.
"""

import argparse
import time
from collections import defaultdict

import numpy as np

from longtown.telemetry.statistics import Estimate, Floats
from longtown.telemetry.warning.baselines import baselines_of, contest
from longtown.telemetry.warning.cases import Cases, fixed_day_cases, rolling_cases
from longtown.telemetry.warning.classifiers import CLASSIFIERS
from longtown.telemetry.warning.forecaster import family_splits, fit_forecaster, held_out_forecasts
from longtown.telemetry.warning.history import History
from longtown.telemetry.warning.scores import auroc, average_precision, brier_score, scorecard
from longtown.telemetry.warning.skill import measure_skill

DAY, HORIZON, WITHIN = 7, 15, 3
SIGNALS = [f"signal_{number:02}" for number in range(28)]
# Whether the condition matters, how many signals drift, and by how much a day.
TRUTHS = {
    "noise": (False, 0, 0.0),
    "condition": (True, 0, 0.0),
    "one signal": (False, 1, 0.3),
    "both": (True, 1, 0.3),
    "three signals": (False, 3, 0.25),
    "many signals": (False, 14, 0.12),
}


def simulate(
    truth: str, worlds: int, options: argparse.Namespace, random: np.random.Generator
) -> Cases:
    condition_matters, drifting, drift = TRUTHS[truth]
    seed, condition = np.divmod(np.arange(worlds), options.conditions)
    seeds = seed.max() + 1
    lean = np.linspace(-2, 2, options.conditions)[condition] * condition_matters
    doom = 0.5 * random.normal(size=seeds)[seed] + random.normal(size=worlds) + 0.6 * lean
    collapse_day = random.integers(DAY + 1, HORIZON + 1, size=worlds)
    days = HORIZON if options.rolling else DAY
    values: Floats = random.normal(size=(worlds, days, len(SIGNALS)))
    values += 0.5 * random.normal(size=(worlds, 1, len(SIGNALS)))
    values += 0.5 * random.normal(size=(seeds, 1, len(SIGNALS)))[seed]
    values[:, :, -4:] += lean[:, None, None]
    values[doom > 0, :, :drifting] += drift * np.arange(days)[:, None]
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
    if options.rolling:
        return rolling_cases(histories, SIGNALS, WITHIN, HORIZON)
    return fixed_day_cases(histories, SIGNALS, DAY, HORIZON)


def covers(estimate: Estimate, truth: float | None) -> bool | None:
    if estimate.low is None or estimate.high is None or truth is None:
        return None
    return estimate.low <= truth <= estimate.high


def trial(cases: Cases, new: Cases, options: argparse.Namespace) -> dict[str, float | None]:
    classifier = CLASSIFIERS[options.classifier]
    skill = measure_skill(cases, classifier, options.permutations)
    own = held_out_forecasts(cases, classifier, family_splits(cases))
    card = scorecard(own, cases, skill.overall.inflation, skill.within_condition.inflation)
    none_declared = fixed_day_cases([], [], DAY, HORIZON)
    paired = contest(cases, own, baselines_of(cases, none_declared, classifier))
    risks = fit_forecaster(cases, classifier).risks(new)
    return {
        "beats baseline": skill.is_shown and paired.is_won,
        "paired tests alone": paired.is_won,
        "beats chance": skill.is_shown,
        "clearly worse": (paired.overall.gain.high or 0) < 0,
        "AUROC covered": covers(card.auroc, float(auroc(risks, new.positive))),
        "within covered": covers(
            card.within_condition_auroc, float(auroc(risks, new.positive, new.strata))
        ),
        "AP covered": covers(card.auprc, average_precision(risks, new).value),
        "Brier covered": covers(card.brier, brier_score(risks, new).value),
        "mean Brier": paired.overall.forecast_score,
        "mean best baseline's": paired.overall.baseline_score,
    }


def measure(truth: str, worlds: int, options: argparse.Namespace) -> dict[str, str]:
    random = np.random.default_rng([list(TRUTHS).index(truth), worlds])
    new = simulate(truth, 2000, options, random)
    results: dict[str, list[float]] = defaultdict(list)
    while len(results["beats baseline"]) < options.sets:
        cases = simulate(truth, worlds, options, random)
        if not cases.shortfall():
            for name, value in trial(cases, new, options).items():
                results[name] += [] if value is None else [value]
    return {"truth": truth, "worlds": str(worlds)} | {
        name: f"{np.mean(values):{'.3f' if name.startswith('mean') else '.0%'}}"
        for name, values in results.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=30)
    parser.add_argument("--worlds", type=int, nargs="+", default=[30, 200])
    parser.add_argument("--conditions", type=int, default=5)
    parser.add_argument("--truths", nargs="+", choices=TRUTHS, default=list(TRUTHS))
    parser.add_argument("--classifier", choices=CLASSIFIERS, default="logistic")
    parser.add_argument("--permutations", type=int, default=39)
    parser.add_argument("--rolling", action="store_true", help="the rolling question")
    options = parser.parse_args()
    designs = [(truth, worlds) for worlds in options.worlds for truth in options.truths]
    for number, (truth, worlds) in enumerate(designs):
        row = measure(truth, worlds, options)
        if number == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(row.values()) + " |", flush=True)
    print(f"\n{options.sets} data sets a row, {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
