"""Judging a run or a study."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from longtown.agents.open_turn import OUTSIDE
from longtown.agents.prices import total_cost
from longtown.engine.plugins import found_in, load_plugins
from longtown.errors import BadInput, Paused, did_you_mean
from longtown.experiments.budget import add_resume_hint
from longtown.experiments.inquiry import Inquiry, Quote, named_model
from longtown.experiments.judges.docket import Docket, problem_with
from longtown.experiments.judges.outside import batch_text, take_answers
from longtown.experiments.judges.summary import Judgement, compare, known_labels, read_judgement
from longtown.experiments.progress import Progress, current_progress
from longtown.experiments.runs.handle import Run
from longtown.experiments.study.handle import Study
from longtown.files import StrPath, as_list
from longtown.files.settings import read_toml, validate
from longtown.store.database import Database, Location
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, all_runs, find_run
from longtown.store.studies import members, study_names
from longtown.telemetry.analysis import analysis_of
from longtown.telemetry.judges.claims import CLAIMS, claims_judge
from longtown.telemetry.judges.definition import Judge, as_name

_log = logging.getLogger("longtown")


def judge(
    target: str | Run | Study,
    judge: StrPath | Judge | None = None,
    *,
    question: str | None = None,
    model: str | None = None,
    name: str | None = None,
    against: StrPath | None = None,
    limit: int | None = None,
    retry: bool = False,
    answers: str | None = None,
    batch: int = 50,
    budget: float | None = None,
    dry_run: bool = False,
    plugins: Sequence[StrPath] = (),
    db: Location = None,
    **settings: Any,
) -> Judgement:
    """Have a model label a run or a study. With no `model`, read the labels that are stored.

    `judge` is "claims", a TOML file, a `Judge`, or the name of one in `plugins`. `settings` are
    model keys, such as `api_base`. The model `outside` is given `prompts` and sends `answers`.
    """
    for flag, number in (("--limit", limit), ("--batch", batch)):
        if number is not None and number < 1:
            raise BadInput(f"{flag} must be at least 1.")
    if (judge is None) == (question is None):
        raise BadInput('Give either --question "..." or --judge, with claims or a file.')
    if answers is not None and (dry_run or (model or "").partition("/")[0] != OUTSIDE):
        raise BadInput("--answers is for --model outside, with no --dry-run.")
    called = target if isinstance(target, str) else target.name
    with Database(db or getattr(target, "_db", None)) as database:
        runs = _runs_of(database, called, is_study=isinstance(target, Study))
        if model is None:
            stored = _stored_name(database, runs, name or judge, question)
            found = read_judgement(database, runs, stored)
            labels, unit = list(found.counts), found.unit
        else:
            chosen = _judge_of(runs, judge, question, name, as_list(plugins))
            labels, unit = list(chosen.labels), chosen.unit
        known = known_labels(database, runs, against, labels, unit) if against else None
        if model is not None:
            asked, budget = named_model(model, budget, settings)
            if asked.player in ("scripted", "agent"):
                raise BadInput(f"{model} cannot judge. Name a language model, mock or outside.")
            topic = f"judge {chosen.name}"
            account = f"{topic} of {runs[0].uid if runs[0].name == called else called}"
            inquiry = Inquiry(database, asked, topic, account, budget)
            inquiry.usable = lambda reply: not problem_with(chosen, reply)
            dockets = (Docket(inquiry, chosen, run, limit) for run in runs)
            if dry_run:
                return _estimate(inquiry, chosen, dockets, retry)
            prompts = next_run = ""
            if asked.route == OUTSIDE:
                if answers is not None and len(runs) > 1:
                    raise BadInput("IDs are a run's own. With --answers, name the run.")
                prompts, next_run = _exchange(dockets, answers, batch)
            else:
                _ask(dockets, len(runs), retry)
            found = read_judgement(database, runs, chosen.name)
            found.prompts, found.next_run, found.cost_usd = prompts, next_run, inquiry.paid.cost_usd
        if known and not found.prompts:
            found.against = compare(database, runs, found, known)
        return found


def _runs_of(db: Database, name: str, *, is_study: bool) -> list[StoredRun]:
    if not is_study and (run := find_run(db, name)):
        return [run]
    if name not in (studies := study_names(db)):
        hint = did_you_mean(name, [*studies, *(each.name for each in all_runs(db))])
        raise BadInput(f"There is no run or study '{name}' in {db.label}.{hint}")
    if not (runs := [member.run for member in members(db, name)]):
        raise BadInput(f"The study '{name}' has no runs yet.")
    return runs


def _name_for(question: str) -> str:
    words = as_name(question)[:50].strip("_")
    return words if words[:1].isalpha() else f"question_{words}".strip("_")


def _from_file(path: StrPath) -> Judge:
    return validate(Judge, {"name": _name_for(Path(path).stem)} | read_toml(path), str(path))


def _judge_of(
    runs: list[StoredRun],
    given: StrPath | Judge | None,
    question: str | None,
    name: str | None,
    plugins: Sequence[str],
) -> Judge:
    own = {each.name: each for each in found_in(load_plugins(plugins), Judge)}
    if given is None:
        fields = {"name": name or _name_for(question or ""), "question": question}
        return validate(Judge, fields, "the judge")
    if isinstance(given, Judge) or str(given) in own:
        chosen = given if isinstance(given, Judge) else own[str(given)]
    elif str(given) == CLAIMS:
        if any(run.status == "imported" for run in runs):
            raise BadInput("An imported log does not hold the state that claims are checked on.")
        scenario = analysis_of(runs[0], plugins).scenario
        if not (scenario and scenario.claims):
            raise BadInput(
                f"The scenario '{runs[0].scenario}' lists no kinds of claim. If it is your own and "
                "does, pass its file as --plugin."
            )
        return claims_judge(name or CLAIMS, tuple(scenario.claims))
    else:
        chosen = _from_file(given)
    return validate(Judge, chosen.model_dump() | {"name": name}, "--name") if name else chosen


def _stored_name(
    db: Database, runs: list[StoredRun], given: StrPath | Judge | None, question: str | None
) -> str:
    if given is not None and not isinstance(given, Judge) and Path(given).is_file():
        given = _from_file(given)
    name = given.name if isinstance(given, Judge) else str(given or _name_for(question or ""))
    stored = sorted({row["judge"] for run in runs for row in read_rows(db, run, "judges")})
    if name not in stored:
        others = f" Stored judges: {', '.join(stored)}." if stored else ""
        raise BadInput(f"There are no labels from '{name}' yet. Name a --model to ask.{others}")
    return name


def _estimate(inquiry: Inquiry, judge: Judge, dockets: Iterator[Docket], retry: bool) -> Judgement:
    quotes = [astuple(inquiry.quote(each.due, retry=retry)) for each in dockets]
    calls, tokens, usual, most = zip(*quotes, strict=True)
    found = Judgement(judge.name, judge.version, inquiry.model.name, judge.unit, len(quotes))
    found.estimate = Quote(sum(calls), sum(tokens), total_cost(usual), total_cost(most))
    found.pending, found.cost_usd = sum(calls), inquiry.paid.cost_usd
    return found


def _ask(dockets: Iterator[Docket], total: int, retry: bool) -> None:
    progress, items = current_progress(), 0
    for number, docket in enumerate(dockets, 1):
        stage = "Judged" if total == 1 else f"Judged in run {number} of {total}"
        wanted = docket.inquiry.unanswered(docket.due, retry=retry)
        docket.inquiry.on_reply = partial(_count, progress, stage, count(1), len(wanted))
        try:
            docket.inquiry.ask(wanted, retry=retry)
        except Paused as pause:
            raise add_resume_hint(pause, "Every reply so far is stored") from None
        finally:
            docket.store_labels()
        items += len(docket.items)
    if not items:
        _log.warning("There is nothing to judge. An imported log needs the text of its speech.")


def _count(progress: Progress, stage: str, done: Iterator[int], total: int, *_: object) -> None:
    progress.counted(stage, next(done), total)


def _exchange(dockets: Iterator[Docket], answers: str | None, batch: int) -> tuple[str, str]:
    """The next prompts, and their run's name."""
    for docket in dockets:
        if answers is not None:
            take_answers(docket, answers)
        docket.store_labels()
        if pending := docket.pending():
            text = batch_text(docket, pending[:batch], with_task=answers is None)
            return f"{text}\n\n{len(pending)} are left in this run, with these.", docket.run.name
    return "", ""
