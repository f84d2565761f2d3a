"""The part of a config that says what decides for the agents."""

import re
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, PlainSerializer, model_validator

from longtown.agents.headers import as_references, moved_out_of_params
from longtown.agents.open_turn import OUTSIDE
from longtown.agents.prompts.settings import PromptSettings
from longtown.files.settings import Settings

ToolMode = Literal["auto", "native", "json", "text"]
STAND_INS = ("scripted", "mock")
AGENT = "agent"
# The routes behind which there is no server.
_LOCAL = (*STAND_INS, OUTSIDE, AGENT)
# The settings that say how a model is reached and paid for, and not what it is asked.
_ADDRESSING = ("api_base", "api_key_env", "headers")
ACCESS = (*_ADDRESSING, "concurrency", "retries")
ACCESS_OF_ENDPOINT = (*_ADDRESSING, "concurrency", "requests_per_minute", "price")
# Each user has an address of their own at these providers, so their usual credentials go to it.
# Those of the last line sign in by themselves, whatever key they are given.
_NO_FIXED_ADDRESS = re.compile(
    r"(azure|bedrock|sagemaker|vertex_ai|watsonx)\w*|databricks|snowflake"
    r"|hosted_vllm|litellm_proxy|llamafile|lm_studio|openai_like|xinference"
    r"|github_copilot|chatgpt|oci|sap"
)

_SECRET = re.compile(r"api.?key|access.?key|secret|password|authorization|credential|token$", re.I)
# Further down, as in extra_body, a name such as eos_token is no secret.
_INNER_SECRET = re.compile(
    r"^key$|(api|access|subscription).?key|secret|password|auth$|authorization|cookie|headers$",
    re.I,
)
_OURS = ("model", "messages", "tools", "response_format", "stream", "n", "fallbacks", "num_retries")
_HAS_ITS_OWN_SETTING = {
    "api_base": "api_base",
    "base_url": "api_base",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "reasoning_effort": "reasoning_effort",
    "timeout": "retries.timeout_seconds",
}


def _address(written: str) -> str:
    """Errors do not quote it, since it may hold a password."""
    address = written.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in address or not address.isprintable():
        raise ValueError("write a whole address, such as http://127.0.0.1:8089/v1")
    if "@" in parts.netloc or parts.query:
        raise ValueError(
            "it is stored with the run, so it may hold no password or query; "
            "name a key's variable in api_key_env"
        )
    return address


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
        raise ValueError("give the name of an environment variable, such as MY_KEY, not the key")
    return name


def _holds_a_secret(value: Any) -> bool:
    return isinstance(value, dict) and any(
        _INNER_SECRET.search(name) or _holds_a_secret(inner) for name, inner in value.items()
    )


def _params(params: dict[str, Any]) -> dict[str, Any]:
    for name, value in params.items():
        if "header" in name.casefold():
            raise ValueError(f"move {name} out of params, to a table of headers")
        if _SECRET.search(name) or _holds_a_secret(value):
            raise ValueError("it is stored with the run; name a key's variable in api_key_env")
        if name in _HAS_ITS_OWN_SETTING:
            raise ValueError(f"move {name} out of params, to {_HAS_ITS_OWN_SETTING[name]}")
        if name in _OURS:
            raise ValueError(f"Longtown sets {name} itself; remove it")
    return params


Address = Annotated[str, AfterValidator(_address)]
Variable = Annotated[str, AfterValidator(_variable)]
Params = Annotated[dict[str, JsonValue], AfterValidator(_params)]
Headers = Annotated[dict[str, str], AfterValidator(as_references)]
Concurrency = Annotated[int, Field(ge=1, le=4096)]
ReplyTokens = Annotated[int, Field(ge=16, le=1_000_000)]
ContextTokens = Annotated[int, Field(ge=1024, le=100_000_000)]
Dollars = Annotated[float, Field(ge=0, le=1e9)]


class Price(Settings):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None  # Read from the provider's cache. Unset: as input.
    cache_write: Dollars | None = None


class MemorySwitches(Settings):
    """One model's exceptions to the config's `[memory]`."""

    episodic: bool | None = None
    reflective: bool | None = None
    relational: bool | None = None
    beliefs: bool | None = None
    summaries: bool | None = None
    dealings: bool | None = None
    capacity: int | None = Field(None, ge=20, le=100_000)


def _as_given(table: Settings | None) -> dict[str, Any]:
    """Without its defaults, which would hide the config's own values."""
    return table.model_dump(exclude_unset=True, exclude_none=True) if table else {}


_AS_GIVEN = PlainSerializer(_as_given, when_used="unless-none")


class Measured(Settings):
    """What the probe found out about a server. The counts are the server's own tokens."""

    tokens_per_byte: float = Field(gt=0)
    longest_prompt: int = Field(ge=1)  # That it is known to read whole.
    context: int | None = Field(None, ge=1)  # Unset: the probe did not reach its end.


class Endpoint(Settings):
    """An `[endpoints."NAME"]` table: where the model called NAME in `models` is, and how to ask."""

    model: str | None = Field(None, description="litellm's name for it, if NAME is your own.")
    api_base: Address | None = None
    api_key_env: Variable | None = None
    headers: Headers | None = None
    tool_mode: ToolMode | None = None
    concurrency: Concurrency | None = None
    requests_per_minute: int | None = Field(None, ge=1)
    max_tokens: ReplyTokens | None = None
    context_tokens: ContextTokens | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    vision: bool | None = None
    system_role: bool | None = Field(
        None, description="False moves the system text into the user's message. The probe sets it."
    )
    measured: Measured | None = None
    price: Price | None = None
    params: Params = Field(default_factory=dict)
    prompts: Annotated[PromptSettings | None, _AS_GIVEN] = None
    memory: Annotated[MemorySwitches | None, _AS_GIVEN] = None

    _move_headers = model_validator(mode="before")(staticmethod(moved_out_of_params))


class Retries(Settings):
    tries: int = Field(3, ge=1, le=10, description="Replies asked for before a turn is lost.")
    unusable_share: float = Field(
        0.5, ge=0, le=1, description="Pause when more of a model's last 30 replies are unusable."
    )
    timeout_seconds: float = Field(300, gt=0, le=86_400, description="The wait for one reply.")
    backoff_seconds: float = Field(
        1, gt=0, le=60, description="The first wait after a fault. It doubles, up to a minute."
    )
    outage_seconds: float = Field(
        900, ge=0, description="Pause when a request has kept failing for this long."
    )


def _provider_of(name: str) -> str:
    route, slash, _ = name.partition("/")
    if slash or route in _LOCAL:
        return route
    return "anthropic" if name.startswith("claude") else "openai"


def agent_and_model(label: str, own: str | None) -> tuple[str | None, str]:
    """The name of the user's class that plays, if one does, and of the model behind it.

    `own` is the `model` of the label's table. A class with no model gives `agent/NAME` for it.
    """
    written = own or label
    if written.startswith(f"{AGENT}/"):
        _, name, *model = written.split("/", 2)
        return name, model[0] if model else written
    return label.split("/")[1] if label.startswith(f"{AGENT}/") else None, written


@dataclass(frozen=True)
class ModelSettings:
    """One model's settings, with the config's defaults filled in."""

    label: str  # Its name in the config.
    name: str  # litellm's.
    api_base: str | None
    api_key_env: str | None
    headers: dict[str, str]
    tool_mode: ToolMode
    concurrency: int | None
    max_tokens: int | None
    context_tokens: int | None
    vision: bool
    params: dict[str, Any]
    retries: Retries
    requests_per_minute: int | None = None
    reasoning_effort: str | None = None
    system_role: bool = True
    measured: Measured | None = None
    price: Price | None = None
    agent: str | None = None  # The user's class that decides, and asks this model.
    # What its table changes of the config's tables of the same names.
    prompts: dict[str, Any] = field(default_factory=dict)
    memory: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def route(self) -> str:
        return self.name.partition("/")[0]

    @property
    def provider(self) -> str:
        return _provider_of(self.name)

    @property
    def has_no_fixed_address(self) -> bool:
        return bool(_NO_FIXED_ADDRESS.fullmatch(self.provider))

    @property
    def stands_in(self) -> bool:
        return self.route in STAND_INS

    @property
    def has_endpoint(self) -> bool:
        return self.route not in _LOCAL

    @property
    def player(self) -> str:
        """What plays: `agent` for a user's class, whatever model it asks, and else the route."""
        return AGENT if self.agent else self.route

    @cached_property
    def endpoint(self) -> str:
        """What its limits are counted against."""
        return self.api_base or self.route

    def shaping(self) -> dict[str, Any]:
        """The settings that shape its requests."""
        access = {"label", *ACCESS, *ACCESS_OF_ENDPOINT}
        return {name: value for name, value in asdict(self).items() if name not in access}


class AgentSettings(Settings):
    """The base of every run's config."""

    models: dict[str, Annotated[int, Field(ge=0, le=100_000)]] = Field(
        default_factory=lambda: {"scripted": 1},
        description="How many agents each model plays. A single model plays them all.",
    )
    rotation: int = Field(0, ge=0, description="Shifts the models along the cast by this many.")
    api_base: Address | None = Field(None, description="The address of the cast's models.")
    api_key_env: Variable | None = Field(
        None, description="The variable that holds their key. Without it, api_base gets no key."
    )
    headers: Headers | None = Field(
        None, description='More HTTP headers, as in { Cookie = "${COOKIE}" }. No value is stored.'
    )
    tool_mode: ToolMode = Field("auto", description="How models call tools.")
    concurrency: Concurrency | None = Field(
        None, description="Requests in flight per endpoint. Unset: as many as it can take."
    )
    max_tokens: ReplyTokens | None = Field(
        None, description="The cap on a reply. Unset: 400 to 8192, by what the model can do."
    )
    context_tokens: ContextTokens | None = Field(
        None, description="Make each prompt, with its tools and reply, fit a context of this size."
    )
    vision: bool = Field(False, description="Send pictures, in scenarios that have them.")
    params: Params = Field(
        default_factory=dict, description="Passed to every model, such as temperature = 0.7."
    )
    endpoints: dict[str, Endpoint] = Field(
        default_factory=dict, description="Settings for single models, by name."
    )
    retries: Retries = Retries()
    prompts: PromptSettings = PromptSettings()

    _move_headers = model_validator(mode="before")(staticmethod(moved_out_of_params))

    def labels(self) -> list[str]:
        """Every model that the config names: the cast, then those that it brings in otherwise."""
        return list(dict.fromkeys([*self.models, *self._other_models(), *self.endpoints]))

    def _other_models(self) -> list[str]:
        return []

    def table_of(self, model: str) -> Endpoint:
        """`[endpoints.mock]` serves every mock that has no table of its own.

        `agent/NAME/MODEL` lays its own table over that of MODEL.
        """
        name, inner = agent_and_model(model, None)
        if name and inner != model:
            own = self.endpoints.get(model) or Endpoint()
            given = {key: value for key, value in own if value not in (None, {})}
            return self.table_of(inner).model_copy(update=given)
        family = self.endpoints.get("mock") if model.startswith("mock/") else None
        return self.endpoints.get(model) or family or Endpoint()

    def of_model(self, model: str) -> ModelSettings:
        table = self.table_of(model)
        shared = {key: getattr(self, key) for key in _SHARED}
        if not self._shares_addressing(model):
            shared |= dict.fromkeys(_ADDRESSING)
        chosen = shared | {key: value for key, value in table if value is not None}
        chosen["params"] = self.params | table.params
        chosen["headers"] = (shared["headers"] or {}) | (table.headers or {})
        chosen |= {"prompts": _as_given(table.prompts), "memory": _as_given(table.memory)}
        agent, name = agent_and_model(model, chosen.pop("model", None))
        return ModelSettings(label=model, name=name, agent=agent, retries=self.retries, **chosen)

    def prompts_of(self, model: ModelSettings) -> PromptSettings:
        templates = self.prompts.templates | model.prompts.get("templates", {})
        return self.prompts.model_copy(update=model.prompts | {"templates": templates})

    def _shares_addressing(self, model: str) -> bool:
        """The address, key and headers at the top are for one destination, and for the cast.

        A model that comes in later shares them only if it has the provider of one that does.
        """
        if self._is_elsewhere(model):
            return False
        if model in self.models:
            return True
        real = [each for each in self.labels() if self._provider(each) not in _LOCAL]
        cast = [each for each in real if each in self.models]
        sharers = [each for each in cast or real[:1] if not self._is_elsewhere(each)]
        return not real or self._provider(model) in map(self._provider, sharers)

    def _is_elsewhere(self, model: str) -> bool:
        own = self.table_of(model).api_base
        return bool(own and own != self.api_base and (self.api_base or model not in self.models))

    def _provider(self, model: str) -> str:
        return _provider_of(agent_and_model(model, self.table_of(model).model)[1])


_SHARED = (Endpoint.model_fields.keys() & AgentSettings.model_fields.keys()) - {"prompts"}
