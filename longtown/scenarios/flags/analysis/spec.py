"""What a Flag Game sweep plays: its conditions, and the config and result of each trial."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from longtown.agents.settings import Params
from longtown.experiments.short_runs import Played, ShortRunSettings, derived_seed, seated
from longtown.scenarios.flags.catalogue import COUNTRIES
from longtown.scenarios.flags.config import MOST_AGENTS, MOST_ROUNDS, Organisation, country_called
from longtown.scenarios.flags.outcomes import classify
from longtown.world.luck import Luck

Team = Annotated[dict[str, Annotated[int, Field(ge=1, le=MOST_AGENTS)]], Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]
MOST_TRIALS = 1_000_000
STRONGEST_BIAS = 50


@dataclass(frozen=True)
class Condition:
    team: str
    organisation: str
    awareness: float | None
    agents: int

    @property
    def series(self) -> str:
        """A name for all but its size."""
        awareness = "" if self.awareness is None else f", awareness {self.awareness:g}"
        return f"{self.team}, {self.organisation}{awareness}"


class FlagSpec(ShortRunSettings):
    """Every combination of team, organisation, awareness and size is played `trials` times."""

    name: str = "flags"
    agents: tuple[Annotated[int, Field(ge=1, le=MOST_AGENTS)], ...] = Field(
        (2, 4, 8, 16, 32, 64, 128), min_length=1
    )
    models: Team = Field(default_factory=lambda: {"scripted": 1})  # One team, in proportions.
    teams: tuple[Team, ...] = ()  # Several, in its place.
    diversity: bool = False  # Each of a team's models also plays as a team of its own.
    params: Params = Field({"temperature": 0.2})
    organisations: tuple[Organisation, ...] = Field(("pairwise",), min_length=1)
    awareness: tuple[Share, ...] = ()
    manager: str | None = None
    countries: tuple[str, ...] = Field(COUNTRIES, min_length=1)
    trials: int = Field(2 * len(COUNTRIES), ge=1)
    rounds: int = Field(10, ge=1, le=MOST_ROUNDS)
    reasons: bool = True
    patch: bool = False
    # The theory that is drawn beside the results.
    zealots: Share = 0.45
    rival: Share = 0.35
    bias: float = Field(0.3, ge=-STRONGEST_BIAS, le=STRONGEST_BIAS)

    @field_validator("countries")
    @classmethod
    def _have_flags(cls, written: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(country_called, written)))

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.patch and "pairwise" not in self.organisations:
            raise ValueError("patching follows who spoke to whom: add the organisation 'pairwise'")
        if self.teams and "models" in self.model_fields_set:
            raise ValueError("give either models, for one team, or teams")
        if self.manager and "manager" not in self.organisations:
            raise ValueError("a manager is named: add the organisation 'manager'")
        varied = len(self.agents) * len(self.all_teams()) * len(self.organisations)
        if (total := varied * max(1, len(self.awareness)) * self.trials) > MOST_TRIALS:
            raise ValueError(f"that is {total:,} trials; a sweep may have {MOST_TRIALS:,}")
        return self

    def conditions(self) -> list[Condition]:
        levels = self.awareness or (None,)
        product = itertools.product(
            self.all_teams(), self.organisations, levels, sorted(self.agents)
        )
        return list(dict.fromkeys(Condition(*factors) for factors in product))

    def members(self, condition: Condition) -> list[str]:
        """The model of each agent with a crop, in the team's proportions."""
        team = self.all_teams()[condition.team]
        shares = [model for model, count in team.items() for _ in range(count)]
        size = condition.agents
        return [shares[(2 * seat + 1) * len(shares) // (2 * size)] for seat in range(size)]

    def country(self, trial: int) -> str:
        """The flags take turns, in a seeded order. Trials are numbered from 1."""
        order = Luck(self.seed, "countries").shuffled(self.countries)
        return order[(trial - 1) % len(order)]

    def config(self, condition: Condition, trial: int) -> dict[str, Any]:
        """A trial has the same flag and seed in every condition."""
        seats = self.members(condition)
        if condition.organisation == "manager":
            manager = self.manager or next(iter(self.all_teams()[condition.team]))
            if manager != seats[0]:
                # A model's seats must adjoin, and the last seat adjoins the first.
                seats.sort(key=lambda model: model == manager)
            seats.append(manager)
        rules = {
            "country": self.country(trial),
            "organisation": condition.organisation,
            "awareness": condition.awareness,
            "rounds": self.rounds,
            "reasons": self.reasons,
        }
        seed = derived_seed(self.seed, trial - 1)
        return {"scenario": "flags", "seed": seed, "rules": rules, **seated(seats)}

    def all_teams(self) -> dict[str, dict[str, int]]:
        mixed = self.teams or (self.models,)
        unmixed = [{model: 1} for team in mixed for model in team if self.diversity]
        return {_team_name(team): team for team in (*mixed, *unmixed)}


def _team_name(team: Mapping[str, int]) -> str:
    if len(set(team.values())) == 1:
        return " + ".join(team)
    return " + ".join(f"{count} × {model}" for model, count in team.items())


@dataclass(frozen=True)
class Trial:
    condition: Condition
    number: int
    run: str | None
    country: str
    first_guesses: tuple[str, ...]  # An empty one is no answer.
    final_beliefs: tuple[str, ...]
    accuracy: float  # The share who end right; under a manager, whether the manager does.
    isolated_accuracy: float
    outcome: str
    rounds: int


def read_trial(condition: Condition, number: int, played: Played) -> Trial:
    polls = played.data("poll")
    first, last = polls[0]["beliefs"], polls[-1]["beliefs"]
    truth, verdict = polls[-1]["truth"], polls[-1]["verdict"]
    return Trial(
        condition=condition,
        number=number,
        run=played.run,
        country=truth,
        first_guesses=tuple(first),
        final_beliefs=tuple(last),
        accuracy=last.count(truth) / len(last) if verdict is None else float(verdict == truth),
        isolated_accuracy=first.count(truth) / len(first),
        outcome=classify(last, truth),
        rounds=polls[-1]["round"],
    )
