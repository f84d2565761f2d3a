"""The incident report's charts."""

from collections.abc import Callable
from typing import Any

import altair as alt

from longtown.reports.toolkit import charts
from longtown.reports.toolkit.theme import BLUE, GREY, INK, VERMILION
from longtown.responsibility.account import Account
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.explanation import Explanation
from longtown.world.text import one_line

_COLOURS = {"cause": VERMILION, "shortlisted": BLUE, "screened only": GREY}
_MOST_MARKS = 24


def timeline_chart(found: Explanation, link: Callable[[Candidate], str]) -> Any:
    standing = {f.candidate.id: "cause" if f.named else "shortlisted" for f in found.findings}
    last = found.last_actor.id if found.last_actor else None
    by_need = sorted(
        (c for c, _ in found.screened if c.narrow or (c.id in standing and c.kind != "rule")),
        key=lambda c: (c.id not in standing and c.id != last, -c.closeness),
    )

    def day(tick: int) -> float:
        return 1 + (tick - 1) / found.run.ticks_per_day

    rows = [
        {
            "label": "Last: " * (c.id == last) + one_line(c.what, 40) + f" ({c.id})" * c.narrow,
            "day": day(c.tick),
            "until": day(found.incident.tick),
            "standing": standing.get(c.id, "screened only"),
            "link": link(c),
        }
        for c in sorted(by_need[:_MOST_MARKS], key=lambda c: c.moment)
    ]
    x = alt.X("day:Q", title="Day", scale={"zero": False, "nice": False, "padding": 12})
    colour = alt.Color(
        "standing:N", title=None, scale={"domain": list(_COLOURS), "range": list(_COLOURS.values())}
    )
    marks = charts.base(rows).encode(x=x, y=alt.Y("label:N", sort=None, title=None), color=colour)
    outcome = charts.base([{"day": day(found.incident.tick)}]).mark_rule(color=INK, strokeWidth=2)
    return alt.layer(
        marks.mark_rule(opacity=0.35).encode(x2="until:Q"),
        marks.mark_point(size=110, filled=True, opacity=1).encode(href="link:N"),
        outcome.encode(x=x),
    ).properties(width=440, height=22 * max(len(rows), 3))


def quantity_chart(account: Account) -> Any:
    (name,) = account.quantity[0].keys() - {"day"}
    return charts.lines(account.quantity, "day", name, width=440, height=180)


def reserves_chart(account: Account) -> Any:
    rows = [
        {name.replace("_", " ").capitalize(): value for name, value in point.items()}
        for point in account.reserves
    ]
    names = [name for name in rows[0] if name not in ("Agent", "Day")]
    return charts.grid(
        [charts.lines(rows, "Day", name, color="Agent", width=320, height=180) for name in names],
        columns=2,
    )
