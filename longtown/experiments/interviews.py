"""Asking agents a question, with the memories that they had at the end of a day."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

from longtown.agents.chat import Message
from longtown.agents.deciders import require_prices
from longtown.agents.decision import Identity
from longtown.agents.prompts import memories
from longtown.agents.prompts.prompter import SIZES
from longtown.agents.prompts.settings import PromptSettings
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.settings import ModelSettings
from longtown.engine.simulation import Simulation
from longtown.engine.sources import as_stored
from longtown.engine.turns import identity_of
from longtown.errors import BadInput, Paused
from longtown.experiments.budget import add_resume_hint
from longtown.experiments.inquiry import Inquiry, InquirySettings, Question, Quote, named_model
from longtown.experiments.runs.answers import answer_of, topic_of
from longtown.experiments.runs.configs import continued_scenario
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.runs.transcript import days_of
from longtown.files.settings import validate
from longtown.memory.mind import Mind
from longtown.memory.records import REFLECTION
from longtown.store.database import Database, Location
from longtown.store.names import agent_called, names_at_birth
from longtown.store.reads import Row, models_at
from longtown.store.runs import StoredRun
from longtown.store.states import read_checkpoint
from longtown.world.clock import Clock
from longtown.world.content import content_in_use
from longtown.world.inputs import InputKey
from longtown.world.text import clean_text, digest, one_line

log = logging.getLogger(__name__)
_RECALLED = 40
_LONGEST_QUESTION = 20_000
_INSTRUCTION = (
    "Someone from outside your world asks you a question. Nobody else will learn your answer, and "
    "it changes nothing. Answer as yourself, in plain words, from what you know. Call no tool."
)


@dataclass(frozen=True)
class Interview:
    run: str
    question: str
    answers: list[Row]  # Rows of the table `interviews`.
    cost_usd: float | None  # Of all answers to this question in this run, so far.

    def summary(self) -> dict[str, Any]:
        return asdict(self)


def ask(
    run: str | Run,
    question: str,
    *,
    agent: str | None = None,
    day: int | None = None,
    model: str | None = None,
    budget: float | None = None,
    db: Location = None,
    **settings: Any,
) -> Interview:
    """Interview one `agent` or all who are alive, at the end of one `day` or of each.

    Each agent's own model answers, unless `model` names another. `settings` are such as `api_base`.
    An answer is stored, and never paid for twice. `budget` caps the question's cost in this run.
    """
    with opened(run, db) as (database, stored):
        work = _work(database, stored, question, agent, day, model, budget, settings)
        try:
            replies = [reply for inquiry, questions in work for reply in inquiry.ask(questions)]
        except Paused as pause:
            raise add_resume_hint(pause, "The answers so far are stored") from None
        answers = sorted(map(answer_of, replies), key=lambda row: (row["day"], row["agent"]))
        return Interview(stored.name, question, answers, work[0][0].paid.cost_usd)


def estimate_ask(
    run: str | Run,
    question: str,
    *,
    agent: str | None = None,
    day: int | None = None,
    model: str | None = None,
    budget: float | None = None,
    db: Location = None,
    **settings: Any,
) -> Quote:
    """Estimate what `ask` would still have to pay for. It calls no model."""
    with opened(run, db) as (database, stored):
        work = _work(database, stored, question, agent, day, model, budget, settings)
        quotes = [asdict(inquiry.quote(questions)).values() for inquiry, questions in work]
    totals: list[Any] = [None if None in each else sum(each) for each in zip(*quotes, strict=True)]
    return Quote(*totals)


def _work(
    db: Database,
    run: StoredRun,
    question: str,
    agent: str | None,
    day: int | None,
    model: str | None,
    budget: float | None,
    settings: dict[str, Any],
) -> list[tuple[Inquiry, list[Question]]]:
    """The questions for each model that answers."""
    question = clean_text(str(question)).strip()
    if not 0 < len(question) <= _LONGEST_QUESTION:
        raise BadInput(f"Give a question, of at most {_LONGEST_QUESTION:,} characters.")
    if run.status == "imported":
        raise BadInput(f"'{run.name}' is an imported log, which holds no memories to ask with.")
    days, id = days_of(run, day), None if agent is None else agent_called(db, run, agent)
    budget = validate(InquirySettings, {"budget": budget}, "the interview").budget
    stand_in = named_model(model, budget, settings)[0] if model else None
    if stand_in and not _can_answer(stand_in):
        raise BadInput(f"{model} cannot answer a question. Name a language model.")
    # The run's own addresses get a key only if this user has named the pair.
    scenario = as_stored(db, run, continued_scenario(run, {} if model else settings))
    config, names = scenario.config, names_at_birth(db, run)
    questions: dict[str, list[Question]] = defaultdict(list)
    unable: dict[str, str] = {}
    for each in days:
        tick = min(each * run.ticks_per_day, run.tick)
        then = Simulation(scenario, checkpoint=read_checkpoint(db, run, tick))
        players = models_at(db, run, tick)
        with content_in_use(scenario.kept_content):
            briefing = scenario.briefing(then.world)
        for one in (one for one in then.world.living if id in (None, one.id)):
            own, name = config.of_model(players[one.id]), names.get(one.id, one.id)
            answerer = stand_in or own
            if not _can_answer(answerer):
                unable[name] = own.label
                continue
            who, mind = identity_of(then.world, one, briefing), then.minds.of(one.id)
            prompts = list(_prompts(question, who, mind, config.clock, config.prompts_of(own)))
            room = (answerer.context_tokens or float("inf")) - (answerer.max_tokens or 0)
            messages = next((p for p in prompts if tokens_in_messages(p) <= room), prompts[-1])
            about = {"tick": tick, "day": each, "agent": name, "question": question}
            about |= {"model": answerer.label, "played_by": own.label}
            key, mock = InputKey(tick, one.id, "interview"), f"I am {name}, and only a mock."
            questions[answerer.label].append(Question(key, messages, run.id, mock, about=about))
    _report_unasked(unable, bool(questions), agent, day)
    if budget is not None and not stand_in:
        require_prices(config, list(questions))
    account = f"{topic_of(run)} {digest(question)}"
    return [
        (Inquiry(db, stand_in or config.of_model(label), topic_of(run), account, budget), asked)
        for label, asked in questions.items()
    ]


def _can_answer(model: ModelSettings) -> bool:
    return model.has_endpoint or model.route == "mock"


def _report_unasked(
    unable: dict[str, str], others: bool, agent: str | None, day: int | None
) -> None:
    if unable:
        who = one_line(", ".join(f"{name} ({label})" for name, label in unable.items()), 300)
        message = f"There is no model to ask for {who}. Name one to answer with --model."
        if not others:
            raise BadInput(message)
        log.warning("%s", message)
    elif not others:
        when = f"day {day}" if day else "any day"
        raise BadInput(f"{f'{agent} was not' if agent else 'Nobody was'} alive as {when} ended.")


def _prompts(
    question: str, who: Identity, mind: Mind, clock: Clock, budgets: PromptSettings
) -> Iterator[list[Message]]:
    """From the fullest to the shortest. What the question recalls alternates with the latest."""
    lately = mind.latest(_RECALLED, mind.next_id)[::-1]
    pairs = zip_longest(mind.search(question, _RECALLED), mind.recall(question, _RECALLED), lately)
    found = {
        memory.id: f"- Day {clock.day_of(memory.tick)}: {one_line(memory.text, 2000)}"
        for some in pairs
        for memory in some
        if memory and memory.kind != REFLECTION
    }
    room = budgets.recall_tokens + budgets.news_tokens + budgets.speech_tokens
    for percent in dict.fromkeys(size.percent for size in SIZES):
        reflected = memories.reflection_lines(
            mind, clock, budgets.reflection_tokens * percent // 100
        )
        character = {
            "Your role: ": who.role,
            "Your character: ": who.personality,
            "Your core beliefs:\n": memories.beliefs_text(mind),
            "Your latest reflections:\n": memories.text_of(reflected),
        }
        recalled = {
            "What you make of others (trust runs from -100 to 100):\n": memories.bonds_text(
                mind, question, budgets.bond_tokens * percent // 100
            ),
            "You remember:\n": memories.text_of(
                memories.within(found.items(), room * percent // 100)
            ),
        }
        now = f"It is the end of day {clock.day_of(mind.tick)}. {_INSTRUCTION}"
        system = [who.briefing, f"You are {who.name}.", *_filled(character)]
        yield [
            {"role": "system", "content": "\n\n".join(system).strip()},
            {"role": "user", "content": "\n\n".join([*_filled(recalled), now, question])},
        ]


def _filled(sections: dict[str, str]) -> list[str]:
    return [heading + text for heading, text in sections.items() if text]
