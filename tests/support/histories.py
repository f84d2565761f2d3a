"""Made-up worlds for early warning, with a known relation between signals and fate."""

import numpy as np

from longtown.telemetry.warning.history import History


def made_up_worlds(worlds=60, drift=0.0, by_condition=0.0, seed=0, days=12):
    """`unrest` rises by `drift` a day where collapse (on day 9 to 12) is coming. `by_condition`
    lets the condition move both `accent` and the odds of collapse. `hum` is noise.
    """
    random = np.random.default_rng(seed)
    histories = []
    for world in range(worlds):
        lean = by_condition * (world % 2 * 2 - 1)
        doomed = random.normal() + lean > 0
        noise = random.normal(size=(days, 3)).round(4).tolist()
        rows = {
            day: {"unrest": a + drift * day * doomed, "accent": b + 2 * lean, "hum": c}
            for day, (a, b, c) in enumerate(noise, 1)
        }
        fell = int(random.integers(9, 13)) if doomed else None
        histories.append(History(f"w{world:03}", rows, fell, f"c{world % 2}", f"seed {world // 2}"))
    return histories


def as_csv(histories):
    lines = ["run,day,collapsed,condition,seed,unrest,accent,hum"]
    for world in histories:
        for day, row in world.days.items():
            collapsed = int(world.collapse_day is not None and day >= world.collapse_day)
            cells = [world.name, day, collapsed, world.condition, world.family.split()[1]]
            lines.append(",".join(map(str, [*cells, *(f"{v:.4f}" for v in row.values())])))
    return "\n".join(lines) + "\n"
