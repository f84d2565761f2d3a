"""The incident report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from longtown.experiments.runs.execution import command_for
from longtown.files.numbers import dollars
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.rows import Mark, Row, row_chart
from longtown.reports.toolkit.text import (
    Cell,
    Code,
    Link,
    OutOf,
    Range,
    Shown,
    Strong,
    titled,
    viewer_link,
)
from longtown.reports.toolkit.theme import BLUE, GREY, VERMILION, WIDTH
from longtown.responsibility.account import Account
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.explanation import BUT_FOR_NOTE, STAGES, Explanation
from longtown.responsibility.finding import Finding
from longtown.responsibility.investigation import BlameSettings
from longtown.responsibility.live import LOOKS, PATIENCE, Verdict
from longtown.responsibility.measures import LABELS
from longtown.world.text import one_line

_COLOURS = {"cause": VERMILION, "shortlisted": BLUE, "screened only": GREY}
_MOST_MARKS = 24
_OPEN_ROWS = 12
_ADJUSTED = (
    f"p is from Fisher's one-sided test, adjusted for its {len(LOOKS)} looks (Bonferroni) and for "
    "the number of tests (Holm). A cause needs 0.05 or less."
)
_MEANINGS = {
    "but_for": "Does taking it away, and nothing else, avert the outcome?",
    "actual_cause": "Is it in a smallest set whose removal averts the outcome?",
    "responsibility": "Halpern's modified definition: one over the number of changes in the "
    "smallest cause that it is part of.",
    "responsibility_ch": "Chockler and Halpern's definition: 1/(k+1), where k other things must "
    "change before it decides the outcome.",
    "blame": "Its expected responsibility, over what the agent could not rule out.",
    "necessity": "Of the draws in which the outcome happens, the share in which taking it away "
    "averts it.",
    "sufficiency": "Of the draws in which the outcome does not happen without it, the share in "
    "which it brings the outcome about.",
    "difference": "The chance of the outcome with it, minus the chance without it.",
    "shapley": "Its share of the harm, averaged over every order of the named acts, when the "
    "others react.",
    "shapley_replay": "Its share of the harm when the others repeat what they did.",
}


def write_report(
    found: Explanation, settings: BlameSettings, folder: Path, viewer: str, db_label: str
) -> Path:
    incident = found.incident
    subtitle = [f"Run {found.run.name}", found.when(incident.tick), found.played_by]
    page = Report(f"Why: {incident.description}", " · ".join(filter(None, subtitle)))
    writer = _Writer(page, found, settings, viewer, db_label)
    writer.summary()
    if found.screened:
        writer.timeline()
        writer.measures()
        writer.conduct()
        in_order = sorted(found.findings, key=lambda finding: finding.candidate.moment)
        for title, of_rules in (("The candidates, in order of time", False), ("The rules", True)):
            if shown := [f for f in in_order if (f.candidate.kind == "rule") == of_rules]:
                page.section(title, badge="background" if of_rules else "")
                for finding in shown:
                    writer.candidate(finding)
    writer.account()
    if found.screened:
        writer.assumptions()
    return page.write(folder)


class _Writer:
    def __init__(
        self, page: Report, found: Explanation, settings: BlameSettings, viewer: str, db_label: str
    ) -> None:
        self._page, self._found, self._settings = page, found, settings
        self._viewer, self._db_label = viewer, db_label

    def summary(self) -> None:
        page, found = self._page, self._found
        page.section("Summary", badge=f"stage {found.stage} of 3")
        moment = self._link("town", tick=found.incident.tick)
        page.note(Strong("How sure is this? "), found.certainty)
        page.text(Strong(found.headline), " ", Link("See the outcome in the viewer.", moment))
        for warning in filter(None, [found.reason, *found.cautions]):
            page.caution(warning)
        if not found.screened:
            return
        page.facts(
            {
                "Choices traced": f"{found.traced:,}",
                "Screened": str(len(found.screened)),
                "Tested live": str(sum(bool(finding.live) for finding in found.findings)),
                "Causes named": str(len(found.causes)),
                "Spent": dollars(found.cost_usd),
            }
        )
        page.bullets(found.readings)
        if found.stage == 3:
            page.text(_ADJUSTED)
        if found.estimate and found.stage == 2:
            page.note(f"Stage 3 would take {found.estimate.describe()}.")

    def timeline(self) -> None:
        found = self._found
        self._page.section("Timeline")
        self._page.figure(
            "timeline",
            _timeline_chart(found, self._decision_link),
            f"Up to {_MOST_MARKS} of the candidates. The grey line is the outcome, and a mark "
            "opens its moment.",
        )
        rows: list[dict[str, Cell]] = [
            {
                "When": Link(found.when(candidate.tick), self._decision_link(candidate)),
                "Id": candidate.id,
                "Candidate": candidate.what,
                "How it reached the outcome": candidate.link,
                "Instead": candidate.instead,
                "Without it": found.screening_text(candidate, ending),
            }
            for candidate, ending in found.screened
        ]
        self._page.table("screening", rows, f"All of stage 2: {STAGES[2]}", folded=True)

    def measures(self) -> None:
        page, found = self._page, self._found
        page.section("The measures, side by side")
        page.table(
            "findings",
            [
                {
                    "Id": finding.candidate.id,
                    "Candidate": finding.candidate.what,
                    "Instead": finding.candidate.instead,
                    "Stage 2: without it": found.screening_text(
                        finding.candidate, finding.screened
                    ),
                    **_test_cells(*finding.test),
                    "Finding": Strong(finding.status) if finding.named else finding.conclusion,
                }
                for finding in found.findings
            ],
            "Each row has the test that its finding rests on: for a joint cause, the joint test. "
            f"{_ADJUSTED}",
        )
        if any(len(ids) > 1 for ids in found.tests):
            tests = [_test_cells(ids, verdict) for ids, verdict in found.tests.items()]
            page.table("tests", tests, "Every test of stage 3, single and joint.", folded=True)
        scored = {finding.candidate.id: finding for finding in found.findings}
        given = [m for m in LABELS if any(m in f.measures.scores for f in found.findings)]
        page.table(
            "measures",
            [
                {"Measure": LABELS[measure], "Rests on": found.basis_of(measure)}
                | {id: _score(f, measure) for id, f in scored.items()}
                for measure in given
            ],
            "Each candidate on its own. Ranges are 95% intervals over the draws of stage 3, and "
            'values from stage 2 are exact for its replays. "Replay only" means that no live test '
            "confirmed it." + f" {BUT_FOR_NOTE}" * any(f.in_part for f in found.findings),
        )
        page.bullets([Strong(LABELS[measure]), f". {_MEANINGS[measure]}"] for measure in given)

    def conduct(self) -> None:
        self._page.section("Duty, intent and knowledge", badge="not causation")
        self._page.text(
            "None of this changes a causal score. A stated reason is evidence of intent, no more."
        )
        self._page.table(
            "conduct",
            [
                {
                    "Id": finding.candidate.id,
                    "Agent": self._found.name_of(conduct.agent),
                    "Duty": conduct.duty or "none known",
                    "Breached": conduct.breach,
                    "Motive": conduct.intent or "none known",
                    "Stated reason": finding.viewpoint.reason or "none given",
                    "Had last perceived": conduct.knew[-1] if conduct.knew else "nothing new",
                }
                for finding in self._found.findings
                if finding.candidate.step and (conduct := finding.viewpoint.conduct)
            ],
        )

    def candidate(self, finding: Finding) -> None:
        page, candidate, viewpoint = self._page, finding.candidate, finding.viewpoint
        name = self._found.name_of(candidate.agent)
        when = "" if candidate.kind == "rule" else f"{self._found.when(candidate.tick)}: "
        page.subsection(f"{when}{candidate.what}", badge=finding.status)
        page.text(
            Code(candidate.id),
            f" Link to the outcome: {candidate.link}. In its place: {candidate.instead}. ",
            Link("Open this moment.", self._decision_link(candidate)),
        )
        if finding.fork:
            address = viewer_link("compare", self._viewer, a=self._found.run.name, b=finding.fork)
            page.text("The world without it is the fork ", Link(finding.fork, address), ".")
        else:
            page.text(
                "To open the world without it as a fork: ", Code(self._fork_command(candidate))
            )
        if viewpoint.reason:
            page.quote(viewpoint.reason, f"{name}'s stated reason ({viewpoint.model})")
        if candidate.step:
            knew = viewpoint.conduct.knew
            listed = (
                f"{OutOf(len(knew), viewpoint.n_memories)}: its latest news, and its latest "
                "memories of those concerned"
            )
            rows = [
                {"What": "Memories listed", "Detail": listed},
                *({"What": "Remembered", "Detail": memory} for memory in knew),
                {"What": "Saw", "Detail": viewpoint.saw or ""},
                {"What": "Could have used", "Detail": ", ".join(viewpoint.options)},
            ]
            caption = f"What {name} knew, and its options"
            page.table(f"knew-{candidate.id}", rows, caption, folded=not finding.named)

    def account(self) -> None:
        page, account = self._page, self._found.account
        page.section("What the records say", badge="stage 1")
        if account.cause:
            page.text(f"The recorded cause is {account.cause}.")
        cast = [{"Agent": self._found.name_of(a), "Model": m} for a, m in account.models.items()]
        page.table("played-by", cast, "Who played those concerned", folded=len(cast) > _OPEN_ROWS)
        if account.troubles:
            counts = ", ".join(f"{count} {name}" for name, count in account.troubles.items())
            page.caution(f"Some of their replies met trouble that is not behaviour: {counts}.")
        if len(account.quantity) > 1:
            unit = self._found.clock.unit
            page.figure("quantity", _quantity_chart(account, unit), f"At the end of each {unit}.")
        if account.reserves:
            drawn = OutOf(len({point["agent"] for point in account.reserves}), account.n_subjects)
            cut = f" Drawn are {drawn} agents whom it befell." * (drawn.count < drawn.total)
            page.figure("reserves", _reserves_chart(account), self._found.norms.reserves_note + cut)
        ranked = sorted(account.events, key=lambda event: -event["importance"])
        events: list[dict[str, Cell]] = [
            {
                "When": Link(e["when"], self._link("town", tick=e["tick"], event=e["id"])),
                "Event": e["id"],
                "What happened": e["text"],
                "Rank": OutOf(ranked.index(e) + 1, account.n_events),
            }
            for e in account.events
        ]
        listed = OutOf(len(events), account.n_events)
        page.table("events", events, f"{listed} events that bear on it, chosen by importance.")
        failed = [{key.title(): cell for key, cell in row.items()} for row in account.failed_calls]
        page.table("failed-calls", failed, "Failed calls", folded=len(failed) > _OPEN_ROWS)
        if not failed:
            page.text("No call of theirs failed.")

    def assumptions(self) -> None:
        found, settings = self._found, self._settings
        self._page.section("Assumptions")
        self._page.bullets(
            [
                f"The outcome is {found.incident.counted_as}, by "
                f"{found.when(found.incident.deadline)}. Putting it off for longer counts as "
                "averting it. Its harm is 1.",
                f"Only the {len(found.screened)} closest candidates from {found.clock.unit} "
                f"{settings.since} on were screened. A cause outside them is missed.",
                f"Each score depends on what is put in a candidate's place. The reference policy "
                f"is {found.reference}.",
                "In screening nobody adapts, so it misses a cause that works through a reaction, "
                "and can find one that a reaction would undo. It never names a cause.",
                f"Stage 3 compares {settings.draws} changed forks with as many unchanged, and "
                f"doubles that up to {max(LOOKS) * settings.draws} while the answer is open. Both "
                f"draw every later decision afresh, and keep the world's luck. {_ADJUSTED} At draw "
                f"{PATIENCE}, a test ends if it has averted nothing. Not shown does not mean no "
                "effect.",
                "Necessity and sufficiency pair the forks by draw. For a model, which shares no "
                "luck between them, that assumes the two are independent.",
                "Blame treats each other shortlisted act that the agent had not perceived as a "
                "fair coin. Live shares divide the harm among up to three named acts or shocks.",
            ]
        )

    def _fork_command(self, candidate: Candidate) -> str:
        asked = []
        shaping = {"event", "outcome", "grace", "since", "reference", "candidates"}
        for name, value in self._settings.model_dump(
            include=shaping, exclude_defaults=True
        ).items():
            asked += [f"--{name}", str(value)]
        return command_for(
            self._db_label, "blame", self._found.run.name, *asked, "--fork", candidate.id
        )

    def _decision_link(self, candidate: Candidate) -> str:
        if candidate.step:
            step = candidate.step
            return self._link("agent", agent=step.agent, tick=step.tick, decision=step.id)
        return self._link("town", tick=candidate.tick)

    def _link(self, view: str, **place: str | int) -> str:
        return viewer_link(view, self._viewer, run=self._found.run.name, **place)


def _test_cells(ids: tuple[str, ...], verdict: Verdict | None) -> dict[str, Cell]:
    if verdict is None:
        return {}
    unchanged, changed, draws = verdict.counts
    return {
        "Stage 3: taken away": " and ".join(ids),
        "Happens unchanged": OutOf(unchanged, draws),
        "Happens without it": OutOf(changed, draws),
        "Adjusted p": verdict.p,
    }


def _score(finding: Finding, measure: str) -> Cell:
    score = finding.measures.scores.get(measure)
    if score and score.interval and not isinstance(finding.measures.value(measure), bool):
        return Range(score.value, *score.interval)
    return Shown(finding.texts()[measure], score.value) if score else None


def _timeline_chart(found: Explanation, link: Callable[[Candidate], str]) -> Any:
    standing = {f.candidate.id: "cause" if f.named else "shortlisted" for f in found.findings}
    last = found.last_actor.id if found.last_actor else None
    by_need = sorted(
        (c for c, _ in found.screened if c.narrow or (c.id in standing and c.kind != "rule")),
        key=lambda c: (c.id not in standing and c.id != last, -c.closeness),
    )

    def day(tick: int) -> float:
        return 1 + (tick - 1) / found.run.ticks_per_day

    outcome = day(found.incident.tick)
    rows = []
    for c in sorted(by_need[:_MOST_MARKS], key=lambda c: c.moment):
        label = "Last to act: " * (c.id == last) + one_line(c.what, 120) + f" ({c.id})" * c.narrow
        kind = standing.get(c.id, "screened only")
        text = f"{found.when(c.tick)}: {label}"
        rows.append(Row(label, [Mark(day(c.tick), text, color=kind, link=link(c))]))
    title = "The candidates in time"
    x = titled(found.clock.unit)
    return row_chart(rows, x, colors=_COLOURS, reference=outcome, title=title, width=WIDTH)


def _quantity_chart(account: Account, unit: str) -> Any:
    (name,) = account.quantity[0].keys() - {"day"}
    rows = [{titled(unit): row["day"], titled(name): row[name]} for row in account.quantity]
    return charts.lines(rows, titled(unit), titled(name), title=titled(name), height=180)


def _reserves_chart(account: Account) -> Any:
    rows = [{titled(name): value for name, value in point.items()} for point in account.reserves]
    names = [name for name in rows[0] if name not in ("Agent", "Day")]
    return charts.grid(
        [
            charts.lines(rows, "Day", name, color="Agent", title=name, width=280, height=180)
            for name in names
        ],
        columns=2,
    )
