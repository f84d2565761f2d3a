"""The shape of a causal model's TOML file."""

import re
from typing import Annotated

from pydantic import Field, StrictBool, field_validator

from longtown.files.settings import Settings

MAX_VARIABLES = 200
MAX_VALUES = 1000

Names = tuple[str, ...] | str


class Variable(Settings):
    actual: float | None = None
    equation: str | None = None
    values: Annotated[tuple[float, ...], Field(min_length=1, max_length=MAX_VALUES)] | None = None
    chances: tuple[Annotated[float, Field(ge=0)], ...] | None = None
    background: bool = False
    agent: str | None = None
    default: float | None = None
    duty: StrictBool | float | str | None = None
    intent: StrictBool | str | None = None
    utility: str | None = None
    knew: Names = ()
    should_have_known: tuple[str, ...] = ()

    @field_validator("duty")
    @classmethod
    def _a_quoted_number_is_a_value(cls, duty: object) -> object:
        is_number = isinstance(duty, str) and re.fullmatch(r"\s*-?\d{1,15}(\.\d+)?\s*", duty)
        return float(str(duty)) if is_number else duty

    @property
    def required(self) -> float | None:
        """The value that its duty demands, where the duty is given as one."""
        return self.duty if isinstance(self.duty, float) else None


class ModelFile(Settings):
    outcome: str
    harm: str | None = None
    variables: Annotated[dict[str, Variable], Field(min_length=1, max_length=MAX_VARIABLES)]
