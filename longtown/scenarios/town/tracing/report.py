"""A trace's page."""

from pathlib import Path

from longtown.reports.short_runs import run_link, start_report
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report, Rows
from longtown.reports.toolkit.text import Link, Range, viewer_link
from longtown.scenarios.town.tracing.plan import Trace
from longtown.telemetry.statistics import WITHHELD
from longtown.world.clock import HOUR, Clock


def write_report(trace: Trace, clock: Clock, folder: Path) -> Path:
    def when(tick: int) -> str:
        return clock.label(clock.minute_of(tick))

    facts = {
        stage.replace("_", " ").capitalize(): f"{len(who)} of {trace.population}"
        for stage, who in trace.stages.items()
        if who
    }
    report = start_report(f"A planted item in {trace.run}", trace, facts)
    report.quote(trace.text, f"Planted {when(trace.tick)}")
    report.section("How far it got", badge=trace.played_by)
    report.text(f"First to have it: {', '.join(trace.first_holders) or 'nobody'}.")
    last = max((tick for who in trace.stages.values() for tick in who.values()), default=trace.tick)
    curves = [
        {
            "Hours since it was planted": (tick - trace.tick) * clock.tick_minutes / HOUR,
            "Agents": sum(first <= tick for first in who.values()),
            "Stage": stage.replace("_", " "),
        }
        for stage, who in trace.stages.items()
        for tick in sorted({trace.tick, *who.values(), last + 1})
        if who
    ]
    if curves:
        chart = charts.lines(
            curves, "Hours since it was planted", "Agents", color="Stage", steps=True
        )
        report.figure(
            "reach", chart, "It is followed by its words, so a loose paraphrase is missed."
        )
    chain: Rows = [
        {
            "When": Link(
                when(p.tick), viewer_link("agent", run=trace.run, agent=p.receiver, tick=p.tick)
            ),
            "From": p.passer,
            "To": p.receiver,
            "By": p.kind,
        }
        for p in trace.chain
    ]
    report.table("chain", chain, "How each agent first came by it.")
    if trace.tellers:
        _tellers(report, trace)
    return report.write(folder)


def _tellers(report: Report, trace: Trace) -> None:
    report.section("Whose removal would have stopped it", badge=trace.played_by)
    report.table(
        "tellers",
        [
            {
                "Teller": t.agent,
                "Tellings": t.tellings,
                "Told first": t.told_first,
                "Cut off": t.cut_off,
            }
            for t in trace.tellers
        ],
        "Cut off: the others whom no recorded chain reaches without this teller. It is a "
        "prediction, since the rest would not have behaved the same.",
    )
    report.table(
        "removals",
        [
            {
                "Removed": run_link(each.runs[0], each.agent),
                "Others told": each.told_with,
                "Predicted without": each.predicted,
                "Without, same seed": each.told_without,
                "Change, new seeds": Range.of(each.change),
                "Stopped, new seeds": Range.of(each.stopped, percent=True),
                "n": each.change.n,
            }
            for each in trace.removals
        ],
        "Forks in which the teller leaves town as the item is planted. Each new seed is played "
        f"with and without it, and ranges are 95% intervals over those seeds. {WITHHELD}",
    )
