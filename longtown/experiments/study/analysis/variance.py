"""How much of an outcome's variance comes from the world, the feeds and the model's sampling."""

import numpy as np

from longtown.telemetry.statistics import ALPHA, Estimate, Floats

INNER = "inner dynamics (world seed)"
OUTSIDE = "outside events (feed seed)"
INTERACTION = "the two together"
SAMPLING = "sampling (repeats)"

_DRAWS = 4000


def variance_shares(values: Floats, feeds_follow_seed: bool = False) -> dict[str, Estimate]:
    """Shares by source, from a full array of world seeds x feed seeds x repeats.

    This is the analysis of variance for two crossed random effects. A source that the design
    cannot tell from another is named with it. Intervals come from redrawing each mean square from
    its chi-squared distribution. With nothing varying, there are no shares.
    """
    if np.ptp(values) == 0:
        return {}
    seeds, feeds, repeats = values.shape
    cells = values.mean(axis=2)
    by_seed, by_feed = cells.mean(axis=1) - cells.mean(), cells.mean(axis=0) - cells.mean()
    crossed = cells - cells.mean() - by_seed[:, None] - by_feed[None, :]
    sums_and_freedom = {
        INNER: (feeds * repeats * np.sum(by_seed**2), seeds - 1),
        OUTSIDE: (seeds * repeats * np.sum(by_feed**2), feeds - 1),
        INTERACTION: (repeats * np.sum(crossed**2), (seeds - 1) * (feeds - 1)),
        SAMPLING: (np.sum((values - cells[:, :, None]) ** 2), seeds * feeds * (repeats - 1)),
    }
    random = np.random.default_rng(0)
    # The first entry of each array is the mean square observed, and the rest are its redraws.
    squares = {
        source: total / np.append(freedom, random.chisquare(freedom, _DRAWS))
        for source, (total, freedom) in sums_and_freedom.items()
        if freedom
    }
    within = squares.get(SAMPLING, np.zeros(_DRAWS + 1))
    beneath = squares.get(INTERACTION, within)
    below_and_size = {
        INNER: (beneath, feeds * repeats),
        OUTSIDE: (beneath, seeds * repeats),
        INTERACTION: (within, repeats),
        SAMPLING: (np.zeros(_DRAWS + 1), 1),
    }
    components = {
        source: np.maximum(square - below_and_size[source][0], 0) / below_and_size[source][1]
        for source, square in squares.items()
    }
    whole = np.sum(list(components.values()), axis=0)
    shares = {}
    for source, component in components.items():
        share = component / whole
        low, high = np.quantile(share[1:], [ALPHA / 2, 1 - ALPHA / 2])
        name = _name(source, feeds_follow_seed, repeats)
        ends = (float(low), float(high)) if high - low > 1e-9 else ()
        shares[name] = Estimate(float(share[0]), values.size, *ends)
    return shares


def _name(source: str, feeds_follow_seed: bool, repeats: int) -> str:
    if source == INNER and feeds_follow_seed:
        return "inner dynamics and outside events (seed)"
    if source == INTERACTION and repeats == 1:
        return "the two together, and sampling"
    return source
