"""Writing prompts: what is the same for everyone first, what changes with each step last."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from longtown.agents.chat import Form, Message, Mode, with_text
from longtown.agents.decision import Identity, Observation, Prompted, ReflectionInput
from longtown.agents.prompts import memories
from longtown.agents.prompts.offers import Detail, Offer, object_of, offer_of, schema_form
from longtown.agents.prompts.settings import PromptSettings
from longtown.agents.prompts.template import PLACEHOLDERS
from longtown.memory.mind import Mind
from longtown.memory.records import REFLECTION, Memory
from longtown.memory.settings import SocialMemorySettings
from longtown.world.clock import Clock
from longtown.world.inputs import Result
from longtown.world.text import one_line


class Size(NamedTuple):
    percent: int  # Of each memory's budget.
    detail: Detail


# A prompt that is too long is written again at the next size. No tool is ever left out.
SIZES = (
    Size(100, Detail.FULL),
    Size(50, Detail.FULL),
    Size(50, Detail.FIRST_SENTENCE),
    Size(25, Detail.FIRST_SENTENCE),
    Size(10, Detail.NAMES),
)
_LONGEST_RESULT = 4000
_FEW = 3
_NO_FORM = Form()
# Text to put in place of some placeholders' own, by their names.
Parts = Mapping[str, str]
NO_PARTS: Parts = MappingProxyType({})
_NOTHING = dict.fromkeys(PLACEHOLDERS["turn"], "")


@dataclass(slots=True)
class Prompt:
    messages: list[Message]
    form: Form
    size: int  # An index into SIZES.


@dataclass(slots=True)
class TurnPrompt(Prompt):
    offer: Offer
    situation: str
    # All of this turn's so far, should the prompt have to be written afresh.
    news: list[Memory]
    results: list[Result]
    shown: set[int]  # The ids of the memories that the messages list.
    company: list[str]  # Those about whom they remind the agent.
    parts: Parts

    def prompted(self) -> Prompted:
        left_out = [m.id for m in self.news if m.id not in self.shown and m.kind != REFLECTION]
        return Prompted(sorted(self.shown), left_out)


@dataclass(slots=True)
class ReflectionPrompt(Prompt):
    shown: set[int]

    def prompted(self, day: ReflectionInput) -> Prompted:
        return Prompted(sorted(self.shown), [m.id for m in day.episodes if m.id not in self.shown])


class Prompter:
    def __init__(self, settings: PromptSettings, mode: Mode, vision: bool) -> None:
        self._settings = settings
        self._mode = mode
        self._vision = vision
        self._templates = {name: settings.template(name) for name in PLACEHOLDERS}
        how_to_act = self._templates["act_native" if mode == "native" else "act_json"]
        self._how_to_act = how_to_act.fill({})

    def turn(
        self, seen: Observation, size: int, earlier: TurnPrompt | None, parts: Parts = NO_PARTS
    ) -> TurnPrompt:
        """A whole prompt. What happened in `earlier` steps is retold, not replayed."""
        budgets, percent = self._settings, SIZES[size].percent
        offer = self._offer(seen, size)
        situation, image = self._situation(seen.view)
        news, results = _so_far(seen, earlier)
        who, shown = self._who(seen.identity, seen.mind, seen.clock, percent)
        system = who | {
            "briefing": seen.identity.briefing,
            "how_to_act": self._how_to_act,
            "tools": offer.core,
        }
        told, news_ids = self._news(news, percent)
        company, skip = _company(seen, news), {memory.id for memory in news}
        recalled = self._reminders(seen, company, skip, percent)
        # What is recalled about those present takes half the room of other episodes.
        tokens = budgets.recall_tokens * percent // (200 if len(recalled) > _FEW else 100)
        recalled |= memories.recalled_lines(
            seen.mind, news, situation, recalled, seen.clock, tokens
        )
        user = {
            "name": seen.identity.name,
            "tools": offer.further,
            "bonds": memories.bonds_text(
                seen.mind, situation, budgets.bond_tokens * percent // 100
            ),
            "recalled": memories.text_of(recalled),
            "news": told,
            "results": _results_text(results, percent),
            "situation": situation,
            "calls_left": str(seen.calls_left),
        }
        if parts:
            system, user = system | dict(parts), user | dict(parts)
        messages: list[Message] = [
            {"role": "system", "content": self._templates["system"].fill(system)},
            _user(self._templates["turn"].fill(user), image),
        ]
        shown |= news_ids | recalled.keys()
        return TurnPrompt(
            messages, offer.form, size, offer, situation, news, results, shown, company, parts
        )

    def next_step(
        self, seen: Observation, earlier: TurnPrompt, said: Message, parts: Parts = NO_PARTS
    ) -> TurnPrompt:
        """The same conversation, with what the model `said`, its results and what has changed."""
        percent = SIZES[earlier.size].percent
        offer = self._offer(seen, earlier.size)
        if offer.form.digest != earlier.form.digest and any(
            map(_signed, [*earlier.messages, said])
        ):
            # Claude's signatures cover the tools that it was offered, so they cannot be kept.
            return self.turn(seen, earlier.size, earlier, parts)
        if parts and any(parts.get(n) != earlier.parts.get(n) for n in PLACEHOLDERS["system"]):
            return self.turn(seen, earlier.size, earlier, parts)
        situation, _ = self._situation(seen.view)
        messages = [*earlier.messages, said]
        told = [_outcome(result, percent) for result in seen.results]
        for index, call in enumerate(said.get("tool_calls", ())):
            text = told[index] if index < len(told) else "Not carried out."
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        news, results = _so_far(seen, earlier)
        heard, news_ids = self._news(seen.news, percent)
        # A walk, or another's arrival, can bring a meeting in the middle of a turn.
        met = [id for id in _company(seen, seen.news) if id not in earlier.company]
        recalled = self._reminders(seen, met, earlier.shown | {m.id for m in news}, percent)
        bond_tokens = self._settings.bond_tokens * percent // 100
        user = _NOTHING | {
            "bonds": memories.bonds_text(seen.mind, situation, bond_tokens, met) if met else "",
            "recalled": memories.text_of(recalled),
            "name": seen.identity.name,
            "tools": "" if offer.further == earlier.offer.further else offer.further,
            "news": heard,
            "results": "" if "tool_calls" in said else _results_text(seen.results, percent),
            "situation": "" if situation == earlier.situation else situation,
            "calls_left": str(seen.calls_left),
        }
        user |= {name: "" if earlier.parts.get(name) == new else new for name, new in parts.items()}
        text = self._templates["turn"].fill(user)
        messages = (
            _extended(messages, text) if "tool_calls" in said else [*messages, _user(text, None)]
        )
        shown, company = earlier.shown | news_ids | recalled.keys(), earlier.company + met
        return TurnPrompt(
            messages,
            offer.form,
            earlier.size,
            offer,
            situation,
            news,
            results,
            shown,
            company,
            parts,
        )

    def reflection(self, day: ReflectionInput, size: int) -> ReflectionPrompt:
        percent = SIZES[size].percent
        tokens = max(self._settings.evening_tokens * percent // 100, 50)
        shown = memories.evening_lines(day.episodes, tokens)
        values, _ = self._who(day.identity, day.mind, day.clock, percent)
        unit = day.clock.unit
        values |= {"unit": unit, "today": "Today" if unit == "day" else f"This {unit}"}
        text = self._templates["reflection"].fill(values | {"episodes": memories.text_of(shown)})
        form = _evening_form(sorted(shown)) if self._mode == "json" else _NO_FORM
        return ReflectionPrompt([_user(text, None)], form, size, set(shown))

    def with_complaint(self, messages: list[Message], problem: str) -> list[Message]:
        """The unusable reply is not sent back: a provider may refuse it, or a model copy it."""
        return _extended(messages, self._templates["retry"].fill({"problem": problem}))

    def _offer(self, seen: Observation, size: int) -> Offer:
        opening = self._mode == "json" and not (seen.key.step or seen.reaction)
        detail = SIZES[size].detail
        # A context this small has no room for tools that cannot be used just now.
        standing = () if detail is Detail.NAMES else seen.identity.standing_tools
        return offer_of(
            seen.tools, self._mode, detail, opening, standing, opening and seen.calls_left == 1
        )

    def _situation(self, view: Any) -> tuple[str, bytes | None]:
        image = view.image() if self._vision and hasattr(view, "image") else None
        if image and hasattr(view, "describe_with_image"):
            return view.describe_with_image(), image
        return view.describe(), image

    def _news(self, news: list[Memory], percent: int) -> tuple[str, set[int]]:
        budgets = self._settings.news_tokens, self._settings.speech_tokens
        return memories.news_text(news, *(tokens * percent // 100 for tokens in budgets))

    def _reminders(
        self, seen: Observation, company: list[str], skip: set[int], percent: int
    ) -> memories.Lines:
        """The latest talk with those present, and what else stands between them and the agent."""
        mind, clock, budgets = seen.mind, seen.clock, self._settings
        tokens = budgets.exchange_tokens * percent // 100
        talk = memories.exchange_lines(mind, company, skip, clock, tokens)
        tokens = budgets.dealing_tokens * percent // 100
        return talk | memories.dealing_lines(mind, company, skip | talk.keys(), clock, tokens)

    def _who(
        self, identity: Identity, mind: Mind, clock: Clock, percent: int
    ) -> tuple[dict[str, str], set[int]]:
        """The placeholders' values, and the ids of the reflections among them."""
        tokens = self._settings.reflection_tokens * percent // 100
        reflections = memories.reflection_lines(mind, clock, tokens)
        return {
            "name": identity.name,
            "role": identity.role,
            "personality": one_line(identity.personality, 20_000),
            "beliefs": memories.beliefs_text(mind),
            "reflections": memories.text_of(reflections),
        }, set(reflections)


def _company(seen: Observation, news: list[Memory]) -> list[str]:
    """Those whom the view lists as `present`, and any who have just addressed the agent."""
    if not isinstance(seen.mind.settings, SocialMemorySettings):
        return []
    callers = [m.about for m in news if m.about and m.target == m.agent]
    return list(dict.fromkeys([*getattr(seen.view, "present", ()), *callers]))


def _so_far(seen: Observation, earlier: TurnPrompt | None) -> tuple[list[Memory], list[Result]]:
    if earlier is None:
        return seen.news, list(seen.results)
    return [*earlier.news, *seen.news], [*earlier.results, *seen.results]


def _user(text: str, image: bytes | None) -> Message:
    if image is None:
        return {"role": "user", "content": text}
    url = f"data:image/png;base64,{base64.b64encode(image).decode()}"
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": text}]
    return {"role": "user", "content": parts}


def _extended(messages: list[Message], text: str) -> list[Message]:
    """Add to the last message. After a tool's, a user message would be refused by Mistral's
    models, and make others discard their thinking so far."""
    return [*messages[:-1], with_text(messages[-1], text)]


def _signed(message: Message) -> bool:
    return "thinking_blocks" in message or "reasoning_details" in message.get(
        "provider_specific_fields", ()
    )


def _outcome(result: Result, percent: int) -> str:
    text, limit = result.text or "Done.", _LONGEST_RESULT * percent // 100
    text = text if len(text) <= limit else f"{text[:limit]}…"
    return text if result.ok else f"Refused: {text}"


def _results_text(results: Sequence[Result], percent: int) -> str:
    """Further lines are indented, so that what an agent wrote cannot pose as part of the prompt."""
    return "\n".join(
        f"- {one_line(r.call.tool, 64)}: " + "\n  ".join(_outcome(r, percent).splitlines())
        for r in results
    )


def _evening_form(ids: list[int]) -> Form:
    cited = {"type": "array", "items": {"type": "integer", "enum": ids}, "minItems": 1}
    schema = object_of(
        reflection={"type": "string", "minLength": 1, "maxLength": 600},
        episodes=cited | {"maxItems": 6},
    )
    return schema_form("reflection", schema)
