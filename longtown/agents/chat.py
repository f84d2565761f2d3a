"""What passes between a prompt and a provider, in OpenAI's chat format."""

from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Protocol, TypedDict

from longtown.agents.decision import Observation, ReflectionInput
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.settings import ModelSettings
from longtown.world.inputs import Answer, InputKey
from longtown.world.text import digest

Message = dict[str, Any]
# How tools are offered: in `tools`, as a `response_format` schema, or in the prompt alone.
Mode = Literal["native", "json", "text"]


class Reply(TypedDict):
    """What is recorded of a request's outcome."""

    message: Message
    # The model's "stop", "length", "refusal", "content_filter" or "malformed"; or the server's
    # "overflow" (it refused or cut a long prompt) or "rejected" (it fails this one request).
    finish: str
    error: NotRequired[str]  # The server's own words, when it gave no reply.
    repaired: NotRequired[bool]  # The reply was not in the format of its API.
    # Probes only.
    thinks: NotRequired[bool]
    prompt_tokens: NotRequired[int]  # As the server counted them; 0 if it did not.
    priced: NotRequired[bool]
    cost_usd: NotRequired[float | None]  # Of an inquiry's reply.


@dataclass(frozen=True)
class Form:
    """The parts of a request beside its messages. They repeat, so they are measured once."""

    tools: list[dict[str, Any]] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)
    digest: str = ""
    tokens: int = 0  # Of the tools.


@dataclass(frozen=True)
class Subject:
    """What a request outside a run's ticks is about."""

    key: InputKey


@dataclass(slots=True)
class ChatRequest:
    messages: list[Message]
    form: Form
    max_tokens: int
    # What a mock answers from. None for a probe.
    about: Observation | ReflectionInput | Subject | None

    @property
    def probing(self) -> bool:
        return self.about is None

    @property
    def tokens(self) -> int:
        """Of the prompt and its tools, by our own count."""
        return self.form.tokens + tokens_in_messages(self.messages)


class Provider(Protocol):
    instant: bool  # It never waits.

    async def complete(self, request: ChatRequest) -> Answer:
        """The answer's value is a `Reply`."""


def with_text(message: Message, text: str) -> Message:
    content = message["content"]
    if isinstance(content, str):
        return message | {"content": f"{content}\n\n{text}"}
    return message | {"content": [*content, {"type": "text", "text": text}]}


def for_template(messages: list[Message], system_role: bool) -> list[Message]:
    """For a chat template with no system role, the system's text leads the user's."""
    if system_role or messages[0]["role"] != "system":
        return messages
    system, user, *rest = messages
    if isinstance(user["content"], str):
        return [with_text(user | {"content": system["content"]}, user["content"]), *rest]
    lead = {"type": "text", "text": system["content"]}
    return [user | {"content": [lead, *user["content"]]}, *rest]


def request_digest(model: ModelSettings, request: ChatRequest) -> str:
    """All that shapes a reply. The address is left out, so that a run can move to another."""
    asked = (model.name, model.params, model.reasoning_effort, request.max_tokens)
    return digest([asked, request.form.digest, request.messages])
