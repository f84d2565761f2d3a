"""How numbers are written for people, on a terminal and in a report."""

import math

UNKNOWN = "–"
_FINEST = 6  # Decimals of a percentage. What lies beyond is rounding error.


def number(value: float | None) -> str:
    """Three significant digits, whole numbers in full, and a dash for what is unknown."""
    if value is None or math.isnan(value):
        return UNKNOWN
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if abs(value) >= 100 or value == int(value):
        return f"{round(value):,}".replace("-", "−")
    return f"{value:.3g}".replace("-", "−")


def counted(count: float, noun: str) -> str:
    """Such as "1 seed" and "3 seeds"."""
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def during(unit: str, first: int, last: int | None = None) -> str:
    """Such as "on day 3" and "in months 1 to 4"."""
    span = f"{unit} {first}" if last in (None, first) else f"{unit}s {first} to {last}"
    return f"{'on' if unit == 'day' else 'in'} {span}"


def percent(share: float | None) -> str:
    """In whole points, but with the decimals that keep a few from 0% and nearly all from 100%."""
    if share is None or not math.isfinite(share):
        return UNKNOWN
    points = round(share * 100, _FINEST) + 0.0  # Adding zero drops the sign of −0.
    digits = next((n for n in range(_FINEST) if _is_faithful(round(points, n), points)), _FINEST)
    return f"{points:.{digits}f}%".replace("-", "−")


def _is_faithful(rounded: float, points: float) -> bool:
    return rounded == points or rounded not in (0, 100)


def dollars(cost_usd: float | None) -> str:
    """In cents, or finer below ten cents. An unknown cost is never shown as nothing."""
    if cost_usd is None:
        return "unknown"
    return f"${cost_usd:,.{4 if 0 < cost_usd < 0.1 else 2}f}"
