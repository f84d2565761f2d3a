"""What `blame` prints."""

from collections.abc import Callable, Mapping

from longtown.cli.output import print_table, say
from longtown.files.numbers import dollars
from longtown.responsibility.causal_model import CausalModelScores
from longtown.responsibility.explanation import BUT_FOR_NOTE, STAGES, Explanation
from longtown.responsibility.measures import LABELS, side_by_side
from longtown.responsibility.norms import Conduct

_COLUMNS = 6
_FAILURES = 4


def print_causal_model(scored: CausalModelScores) -> None:
    say(f"Outcome: {scored.outcome} (harm {scored.harm:g})", "bold")
    _print_measures(
        {
            f"{name} = {scored.actual[name]:g}": {m: cause.text(m) for m in cause.scores}
            for name, cause in scored.causes.items()
        }
    )
    say()
    if scored.exact:
        say("Every value is exact.")
    else:
        say("A value with brackets is sampled, and they hold its interval; --json gives each n.")
    _print_conduct(scored.conduct)


def print_explanation(found: Explanation) -> None:
    agents = f", {found.played_by}" if found.played_by else ""
    say(f"{found.incident.description} ({found.when(found.incident.tick)}{agents})", "bold")
    _print_account(found)
    if found.screened:
        say(f"\nStage 2 (free): {STAGES[2]}", "bold")
        say(f"  {found.traced:,} choices traced, {len(found.screened)} candidates screened.")
        print_table(
            ("id", "when", "shortlisted", "instead", "without it"),
            [
                (c.id, found.when(c.tick), c.what, c.instead, found.screening_text(c, f.screened))
                for f in found.findings
                if (c := f.candidate)
            ],
            "  ",
        )
    if found.stage == 3:
        _print_live(found)
    elif found.estimate:
        allow = "--stage 3" if not found.estimate.cost_usd else "--budget USD"
        say(f"\nStage 3 would take {found.estimate.describe()}. To run it, add {allow}.")
    _print_measures({f.candidate.id: f.texts() for f in found.findings}, found.basis_of)
    if any(finding.in_part for finding in found.findings):
        say(BUT_FOR_NOTE)
    say(f"\n{found.certainty}")
    say(found.headline, "bold")
    for line in [*found.readings, *found.cautions]:
        say(line)
    if found.report:
        say(f"Report: {found.report}")


def _print_account(found: Explanation) -> None:
    account = found.account
    say(f"\nStage 1 (free): {STAGES[1]}", "bold")
    if account.cause:
        say(f"  Recorded cause: {account.cause}")
    for agent in dict.fromkeys(point["agent"] for point in account.reserves):
        daily = {int(p["day"]): p for p in account.reserves if p["agent"] == agent}
        shown = list(daily)[-10:]
        names = [name for name in account.reserves[0] if name not in ("agent", "day")]
        rows = [
            [name.replace("_", " "), *(round(daily[day][name]) for day in shown)] for name in names
        ]
        print_table([f"{agent}, late on day", *map(str, shown)], rows, "  ")
    if days := account.quantity[-10:]:
        name = found.incident.quantity or ""
        print_table(
            [found.clock.unit, *(str(d["day"]) for d in days)],
            [[name, *(d[name] for d in days)]],
            "  ",
        )
    foremost = sorted(account.events, key=lambda event: event["importance"])[-6:]
    for event in sorted(foremost, key=lambda event: event["id"]):
        say(f"  {event['when']}  {event['text']}")
    if more := account.n_events - len(foremost):
        say(f"  Less important events not shown: {more:,}.")
    for call in account.failed_calls[:_FAILURES]:
        say(f"  {call['agent']}'s {call['tool']} failed {call['times']}x: {call['refusal']}")
    if rarer := account.failed_calls[_FAILURES:]:
        say(f"  Rarer kinds of failed call, which the report lists: {len(rarer):,}.")
    if account.troubles:
        say("  Trouble with replies: " + ", ".join(f"{n} {t}" for t, n in account.troubles.items()))


def _print_live(found: Explanation) -> None:
    say(f"\nStage 3 (cost: {dollars(found.cost_usd)}): {STAGES[3]}", "bold")
    rows = []
    for finding in found.findings:
        ids, test = finding.test
        unchanged, changed, draws = test.counts if test else (0, 0, 0)
        p = f"{test.p:.2g}" if test and test.p is not None else None
        counts = (f"{unchanged} of {draws}", f"{changed} of {draws}")
        rows.append((finding.candidate.id, ", ".join(ids), *counts, p, finding.conclusion))
    headings = ("id", "taken away", "happens unchanged", "without it", "adjusted p", "finding")
    print_table(headings, rows, "  ")


def _print_measures(
    columns: Mapping[str, Mapping[str, str]], basis_of: Callable[[str], str] | None = None
) -> None:
    names = list(columns)
    for start in range(0, len(names), _COLUMNS):
        shown = {name: columns[name] for name in names[start : start + _COLUMNS]}
        if basis_of:
            given = [m for m in LABELS if any(m in texts for texts in shown.values())]
            shown = {"rests on": {measure: basis_of(measure) for measure in given}, **shown}
        say()
        print_table(["", *shown], [list(row.values()) for row in side_by_side(shown)])
    if any("responsibility" in texts for texts in columns.values()):
        say("HM is Halpern's modified definition, and CH is Chockler and Halpern's.")


def _print_conduct(conduct: Mapping[str, Conduct]) -> None:
    words = {True: "yes", False: "no", None: None}
    rows = [
        (
            name,
            c.agent,
            c.duty,
            words[c.breach],
            c.intent,
            words[c.intended],
            ", ".join(c.knew) or None,
        )
        for name, c in conduct.items()
        if c != Conduct()
    ]
    if rows:
        say("\nApart from causation", "bold")
        print_table(
            ("variable", "agent", "duty", "breached", "stated intent", "intended", "knew"), rows
        )
