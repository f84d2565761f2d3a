"""How often a study's report claims a difference that is not there, and finds one that is.

python -m benchmarks.study_errors [TRIES]
"""

import itertools
import sys
from collections.abc import Callable

import numpy as np

from longtown.experiments.study.contrasts import Contrast, judge
from longtown.telemetry.statistics import Floats, wilson_interval

SEED_COUNTS = (3, 5, 6, 10)
SHARED_BY_SEED = 0.5

# Each turns a normal score into a measure shaped like one of a town's.
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "smooth": lambda score: score,
    "skewed count": lambda score: np.floor(np.exp(1.5 * score + 1)),
    "yes or no": lambda score: (score > 0.5).astype(float),
}


def simulate(
    random: np.random.Generator, seeds: int, conditions: int, effect: float, planned: bool
) -> tuple[bool, bool]:
    """One study: did it claim a false difference, and did it find the planted one?

    The first condition's smooth measure is shifted by `effect` standard deviations of a paired
    difference. Every pair of conditions is compared on every measure.
    """
    town = random.normal(size=(conditions, seeds)) + SHARED_BY_SEED * random.normal(size=seeds)
    contrasts, is_real = [], []
    for measure, shape in SHAPES.items():
        values = shape(0.6 * town + 0.8 * random.normal(size=town.shape))
        if measure == "smooth":
            values[0] += effect * np.sqrt(2)
        for a, b in itertools.combinations(range(conditions), 2):
            first = (measure, a, b) == ("smooth", 0, 1)
            by_seed = dict(enumerate((values[a] - values[b]).tolist()))
            contrasts.append(
                Contrast("conditions", f"{a}-{b}", measure, by_seed, planned and first)
            )
            is_real.append(bool(effect) and measure == "smooth" and a == 0)
    claimed = [finding.verdict == "differs" for finding in judge(contrasts)]
    return any(c and not real for c, real in zip(claimed, is_real, strict=True)), claimed[0]


def main(tries: int) -> None:
    designs = [("one planned", 2, True), ("3 unplanned", 2, False), ("30 unplanned", 5, False)]
    print("| comparisons | seeds | false claim, no difference | false claim beside a real one "
          "| power at 1 SD | power at 2 SD |\n|---|---|---|---|---|---|")  # fmt: skip
    for (label, conditions, planned), seeds in itertools.product(designs, SEED_COUNTS):
        random = np.random.default_rng([conditions, planned, seeds])
        (false, _), (_, weak), (beside, strong) = (
            np.sum([simulate(random, seeds, conditions, effect, planned) for _ in range(tries)], 0)
            for effect in (0, 1, 2)
        )
        rate = wilson_interval(false, tries)
        print(
            f"| {label} | {seeds} | {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}) "
            f"| {beside / tries:.1%} | {weak / tries:.0%} | {strong / tries:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
