"""From a model's name to what decides for it."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from longtown.agents.custom.classes import find_class
from longtown.agents.custom.decider import CustomDecider, Host
from longtown.agents.decision import Decider, Observation, Policy
from longtown.agents.endpoints.completions import LitellmProvider
from longtown.agents.endpoints.embeddings import Embedder
from longtown.agents.endpoints.litellm_setup import close_connections
from longtown.agents.endpoints.sender import Traffic
from longtown.agents.limits import RateLimiter
from longtown.agents.mock import MockProvider
from longtown.agents.model_decider import ModelDecider, UnprobedDecider
from longtown.agents.open_turn import OUTSIDE
from longtown.agents.outside import OutsideDecider, Players
from longtown.agents.prices import price_of, reports_cost
from longtown.agents.probe import Abilities, Probe, assumed
from longtown.agents.prompts.prompter import Prompter
from longtown.agents.scripted import ScriptedDecider
from longtown.agents.settings import AGENT, STAND_INS, AgentSettings, ModelSettings
from longtown.errors import BadInput, did_you_mean
from longtown.world.inputs import InputKey, Recorder, Service
from longtown.world.state import State
from longtown.world.text import digest

S = TypeVar("S", bound=AgentSettings)

logger = logging.getLogger("longtown")


class Deciders:
    """Making one does no I/O, and neither does a decider whose replies are on record."""

    def __init__(
        self,
        settings: AgentSettings,
        policies: Mapping[str, Policy],
        recorder: Recorder,
        limiter: RateLimiter | None = None,
    ) -> None:
        self._settings = settings
        self._policies = policies
        self._recorder = recorder
        self.traffic = Traffic(recorder, limiter or RateLimiter())
        self.players: Players | None = None  # Set by whoever can reach the outside seats.
        self.host = Host(partial(find_class, plugins=()), State())  # A simulation sets its own.
        self._made: dict[str, Decider] = {}

    def get(self, model: str) -> Decider:
        if model not in self._made:
            self._made[model] = self.make(model)
        return self._made[model]

    def services(self, embedding_model: str | None) -> dict[str, Service]:
        return {"embedding": self.embedder(embedding_model)} if embedding_model else {}

    def embedder(self, name: str) -> Embedder:
        """The parameters that a config gives every model are for chat, so it takes only its own."""
        model = replace(self._settings.of_model(name), params=self._settings.table_of(name).params)
        return Embedder(model, self.traffic)

    async def probe(self, label: str, sample: Observation | None = None) -> Abilities:
        model = self._settings.of_model(label)
        probe = Probe(label, model, LitellmProvider(model, self.traffic), self._recorder)
        return await probe.run(self._settings.prompts_of(model), sample)

    async def close(self) -> None:
        """Release connections."""
        await close_connections()

    def make(self, label: str) -> Decider:
        model = self._settings.of_model(label)
        if model.agent is not None:
            if model.route in ("scripted", OUTSIDE):
                raise BadInput(f"{label}: an agent can ask a litellm model or mock/POLICY.")
            asked = None if model.route == AGENT else self._prompted(model)
            prompter = self._native_prompter(model)
            return CustomDecider(model.agent, model, asked, prompter, self._recorder, self.host)
        if model.route == "scripted":
            return ScriptedDecider(self._policy(model.name))
        if model.route == OUTSIDE:
            prompter = self._native_prompter(model)
            return OutsideDecider(model.name, prompter, self._recorder, self.players)
        return self._prompted(model)

    def _prompted(self, model: ModelSettings) -> ModelDecider | UnprobedDecider:
        if model.route == "mock":
            return self.mock(model, self._policy(model.name))
        if model.tool_mode == "auto":
            return UnprobedDecider(partial(self._probed, model.label))
        return self._real(model.label, assumed(model, model.tool_mode))

    def _native_prompter(self, model: ModelSettings) -> Prompter:
        return Prompter(self._settings.prompts_of(model), "native", model.vision)

    def mock(self, model: ModelSettings, policy: Policy) -> ModelDecider:
        mode = "native" if model.tool_mode == "auto" else model.tool_mode
        provider = MockProvider(model, mode, policy, self._recorder)
        return ModelDecider(
            model, assumed(model, mode), self._settings.prompts_of(model), provider, self._recorder
        )

    async def _probed(self, label: str) -> ModelDecider:
        return self._real(label, await self.probe(label))

    def _real(self, label: str, abilities: Abilities) -> ModelDecider:
        model = self._settings.of_model(label)
        provider = LitellmProvider(model, self.traffic)
        return ModelDecider(
            model, abilities, self._settings.prompts_of(model), provider, self._recorder
        )

    def _policy(self, model: str) -> Policy:
        name = model.partition("/")[2]
        if name not in self._policies:
            hint = (
                did_you_mean(name, self._policies) or f" Choose from: {', '.join(self._policies)}."
            )
            raise BadInput(f"{model}: there is no policy '{name}'.{hint}")
        return self._policies[name]


async def check_models(
    settings: S,
    models: Iterable[str],
    policies: Mapping[str, Policy],
    sample: Callable[[], Observation],
    recorder: Recorder,
    budgeted: bool,
    embedding_model: str | None = None,
) -> S:
    """Before a run's first tick: fail on a wrong name, key, address or missing price.

    Returns the settings with what the probes have settled. They rehearse a turn like `sample`.
    """
    deciders = Deciders(settings, policies, recorder)
    labels = list(models)
    for label in labels:
        check_model_name(settings, label)
        deciders.get(label)
    if budgeted:
        require_prices(settings, [*labels, *filter(None, [embedding_model])])
    tables = dict(settings.endpoints)
    try:
        for label in labels:
            if (model := settings.of_model(label)).has_endpoint:
                found = await deciders.probe(label, sample())
                if budgeted and not found.priced:
                    raise _no_price(label)
                settled = {
                    "tool_mode": found.mode,
                    "max_tokens": found.max_tokens,
                    "system_role": found.system_role,
                    # A fork may probe a model that has played, whose prompts must not change.
                    "measured": model.measured or found.measured,
                }
                tables[label] = settings.table_of(label).model_copy(update=settled)
        if embedding_model:
            fetch = partial(deciders.embedder(embedding_model), {"texts": ["a test"]}, probing=True)
            await recorder.ask(InputKey(0, "", "probe"), digest(embedding_model), fetch)
    finally:
        await deciders.close()
    return settings.model_copy(update={"endpoints": tables})


def require_prices(settings: AgentSettings, labels: Iterable[str]) -> None:
    """A budget cannot be kept on calls of unknown cost."""
    for label in labels:
        model = settings.of_model(label)
        if price_of(model) is None and not reports_cost(model):
            raise _no_price(label)


def _no_price(label: str) -> BadInput:
    return BadInput(
        f"A budget needs the price of {label}, which is unknown. If it is free, drop the "
        "budget. Else add its price to the config (under [world] in a study), in "
        f'dollars per million tokens:\n[endpoints."{label}"]\n'
        "price = { input = 1.00, output = 5.00 }"
    )


def require_same_requests(before: AgentSettings, after: AgentSettings) -> None:
    """A run may move to another address, key, limit or price. Else it would no longer replay."""
    if before.retries.tries != after.retries.tries:
        raise BadInput("Changing retries.tries would change turns that are on record.")
    for label in {*before.models, *before.endpoints}:
        was, now = before.of_model(label).shaping(), after.of_model(label).shaping()
        for setting in was:
            if was[setting] != now[setting]:
                raise BadInput(
                    f"Changing {setting} of {label} would change requests that are on record. Fork "
                    "the run instead, to a new name with its own table under [endpoints]."
                )


def check_model_name(settings: AgentSettings, label: str) -> None:
    model = settings.of_model(label)
    if model.name == AGENT:
        raise BadInput("Name the class that plays, as in agent/NAME.")
    if model.has_endpoint and (hint := did_you_mean(model.route, (*STAND_INS, OUTSIDE))):
        raise BadInput(f"There is no model '{label}'.{hint}")
    if label not in settings.endpoints and model.has_endpoint and not model.agent:
        unused = settings.endpoints.keys() - settings.models.keys()
        if hint := did_you_mean(label, unused):
            logger.warning("%s has no table of its own under [endpoints].%s", label, hint)
