"""A small structural causal model: its TOML file, its checked equations and its scores."""

import graphlib
import itertools
import keyword
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictBool, field_validator

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.expressions import CONSTANTS, Expression
from longtown.files.settings import Settings, read_toml, validate
from longtown.responsibility.measures import Assessment, Knowledge, assess
from longtown.responsibility.norms import Conduct
from longtown.responsibility.situations import (
    Assignment,
    Counterfactuals,
    Effort,
    Factor,
    Situation,
    Solution,
)

MAX_VARIABLES = 200
MAX_VALUES = 1000

Names = tuple[str, ...] | str
_BINARY = (0.0, 1.0)
_MOST_PARENT_SETTINGS = 4096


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


class StructuralModel:
    def __init__(self, file: ModelFile, source: str) -> None:
        self.source = source
        self.variables = file.variables
        for name, variable in self.variables.items():
            self._check(name, variable)
        self.outcome = self.expression(file.outcome, "outcome")
        self.harm = self.expression(file.harm, "harm") if file.harm is not None else None
        self._equations = self._ordered(
            {
                name: self.expression(variable.equation, f"variables.{name}.equation")
                for name, variable in self.variables.items()
                if variable.equation is not None
            }
        )
        self.context = {
            name: variable.actual
            for name, variable in self.variables.items()
            if variable.equation is None and variable.actual is not None
        }
        actual = self.solve(self.context).values
        self._values = self._ranges(actual)
        self.prior = {name: self._chances(name) for name in self.context}
        self.restatement = self._restatement()
        connected = self.ancestors(self.outcome.names)
        self.factors = {
            name: Factor(self._values[name], self._default(name), inert=name not in connected)
            for name, variable in self.variables.items()
            if not variable.background and name != self.restatement
        }

    def solve(self, settings: Assignment) -> Solution:
        values = dict(settings)
        for name, equation in self._equations.items():
            if name not in values:
                values[name] = equation(values)
        happened = bool(self.outcome(values))
        return Solution(values, happened, self.harm(values) if self.harm else float(happened))

    @property
    def players(self) -> list[str]:
        with_agent = [name for name in self.factors if self.variables[name].agent]
        return with_agent or [name for name in self.factors if name in self.context]

    def expression(self, text: str, field: str, also: Iterable[str] = ()) -> Expression:
        expression = Expression(text, f"{self.source}: '{field}'")
        self.require_known(expression.names.difference(also), field)
        return expression

    def require_known(self, names: Iterable[str], field: str) -> None:
        for name in sorted(names):
            if name not in self.variables:
                fix = did_you_mean(name, self.variables) or f" Add [variables.{name[:80]}]."
                raise BadInput(
                    f"{self.source}: '{field}' uses the unknown name '{name[:80]}'.{fix}"
                )

    def ancestors(self, names: Iterable[str]) -> set[str]:
        """These variables and all that they depend on."""
        found = set(names)
        for name, equation in reversed(self._equations.items()):
            if name in found:
                found |= equation.names
        return found

    def fault(self, name: str, message: str) -> BadInput:
        return BadInput(f"{self.source}: 'variables.{name[:80]}' {message}")

    def _check(self, name: str, variable: Variable) -> None:
        plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
        if not plain or keyword.iskeyword(name) or name in CONSTANTS:
            raise self.fault(
                name,
                "cannot be used in equations. Name it with letters, digits and _, "
                "start with a letter, and avoid words such as 'and' and 'if'.",
            )
        if variable.actual is None and variable.equation is None:
            raise self.fault(name, "needs 'actual' (the value it had) or an 'equation'.")
        if variable.equation is not None and (variable.chances or variable.background):
            raise self.fault(name, "has an equation, so remove its 'chances' and 'background'.")
        if variable.background and variable.agent:
            raise self.fault(name, "is background, which nobody chooses. Remove its 'agent'.")
        if variable.values and len(set(variable.values)) < len(variable.values):
            raise self.fault(name, "lists one of its 'values' twice. Remove the copy.")

    def _ordered(self, equations: dict[str, Expression]) -> dict[str, Expression]:
        parents = {name: sorted(equation.names) for name, equation in equations.items()}
        try:
            order = list(graphlib.TopologicalSorter(parents).static_order())
        except graphlib.CycleError as error:
            raise BadInput(
                f"{self.source}: the equations form a cycle: {' -> '.join(error.args[1])}. "
                "Give each moment a variable of its own, such as fire_1 and fire_2."
            ) from None
        return {name: equations[name] for name in order if name in equations}

    def _ranges(self, actual: Assignment) -> dict[str, tuple[float, ...]]:
        ranges: dict[str, tuple[float, ...]] = {}
        for name in [*self.context, *self._equations]:
            variable = self.variables[name]
            ranges[name] = variable.values or self._reachable(name, ranges, actual[name])
            if variable.actual not in (None, actual[name]):
                raise self.fault(
                    name,
                    f"has actual = {variable.actual:g}, but its equation gives "
                    f"{actual[name]:g}. Remove 'actual'.",
                )
            stated = {"is": actual[name], "has the default": variable.default}
            for role, value in (stated | {"has the duty": variable.required}).items():
                if value is not None and value not in ranges[name]:
                    listed = ", ".join(f"{each:g}" for each in ranges[name][:20])
                    raise self.fault(
                        name,
                        f"{role} {value:g}, but its values are [{listed}]. Add it to 'values'.",
                    )
        return ranges

    def _reachable(
        self, name: str, ranges: dict[str, tuple[float, ...]], actual: float
    ) -> tuple[float, ...]:
        """0 and 1, unless an equation gives other numbers: then those that it can give."""
        equation = self._equations.get(name)
        if equation is None:
            return _BINARY
        parents = sorted(equation.names)
        rows: Iterable[tuple[float, ...]] = itertools.product(*(ranges[p] for p in parents))
        if math.prod(len(ranges[parent]) for parent in parents) > _MOST_PARENT_SETTINGS:
            # Too many to list: raise the parents from lowest to highest, one at a time.
            lows, highs = ([pick(ranges[p]) for p in parents] for pick in (min, max))
            rows = ((*highs[:cut], *lows[cut:]) for cut in range(len(parents) + 1))
        results = (equation.evaluate(dict(zip(parents, row, strict=True))) for row in rows)
        reached = {actual, *(result for result in results if result is not None)}
        if len(reached) > MAX_VALUES:
            raise self.fault(name, f"can take over {MAX_VALUES:,} values. List some in 'values'.")
        return _BINARY if reached.issubset(_BINARY) else tuple(sorted(reached))

    def _chances(self, name: str) -> dict[float, float]:
        values = self._values[name]
        chances = self.variables[name].chances or [1 / len(values)] * len(values)
        if len(chances) != len(values) or abs(sum(chances) - 1) > 0.02:
            raise self.fault(
                name, f"needs {len(values)} 'chances', one for each value, that add up to 1."
            )
        return dict(zip(values, chances, strict=True))

    def _default(self, name: str) -> float:
        variable = self.variables[name]
        return next(
            value for value in (variable.default, variable.required, 0.0) if value is not None
        )

    def _restatement(self) -> str | None:
        """The variable that only names the outcome, as `fire` does: no event is its own cause."""
        name = min(self.outcome.names) if len(self.outcome.names) == 1 else None
        return name if name in self._equations and not self.variables[name].agent else None


@dataclass(frozen=True)
class CausalModelScores:
    """In `summary()`, `causes` has each variable's measures, `methods` and `conduct`.

    A method is `exact`, or `sampled` with `n`, `low` and `high`. A sampled responsibility is the
    best found, and its interval runs up to the best that the exhaustive search left possible.
    """

    outcome: str
    harm: float
    actual: Mapping[str, float]
    defaults: Mapping[str, float]
    causes: Mapping[str, Assessment]
    conduct: Mapping[str, Conduct]

    @property
    def exact(self) -> bool:
        scores = (score for cause in self.causes.values() for score in cause.scores.values())
        return all(score.method == "exact" for score in scores)

    def summary(self) -> dict[str, Any]:
        causes = {
            name: {"actual": self.actual[name], "default": self.defaults[name]}
            | assessment.summary()
            | {"conduct": asdict(self.conduct[name])}
            for name, assessment in self.causes.items()
        }
        return {"outcome": self.outcome, "harm": self.harm, "exact": self.exact, "causes": causes}


def blame_causal_model(config: StrPath | Mapping[str, Any]) -> CausalModelScores:
    """Score the variables of a causal model, given as a TOML file or as the same data in a dict."""
    structure = load_model(config)
    situation = Counterfactuals(structure).situation(structure.context)
    if not situation.actual.happened:
        values = situation.at_actual(sorted(structure.outcome.names)[:12])
        shown = ", ".join(f"{name} = {value:g}" for name, value in values.items())
        raise BadInput(
            f"{structure.source}: the outcome '{structure.outcome.text[:200]}' did not happen"
            f"{f' ({shown})' if shown else ''}. Check 'outcome' and the 'actual' values."
        )
    knowledge = {name: _knowledge(structure, name) for name in structure.factors}
    conduct = {name: _conduct(structure, situation, name) for name in structure.factors}
    return CausalModelScores(
        structure.outcome.text,
        situation.actual.harm,
        situation.actual.values,
        {name: factor.default for name, factor in structure.factors.items()},
        assess(situation, structure.prior, structure.players, knowledge, Effort()),
        conduct,
    )


def load_model(config: StrPath | Mapping[str, Any]) -> StructuralModel:
    if isinstance(config, Mapping):
        data, source = config, "the model"
    else:
        data, source = read_toml(Path(config)), str(Path(config))
    return StructuralModel(validate(ModelFile, data, source), source)


def _knowledge(model: StructuralModel, name: str) -> Knowledge:
    variable = model.variables[name]
    knew = variable.knew
    if isinstance(knew, str):
        # Words are only shown. A misspelt name must not pass for words, and so change the blame.
        names = knew.replace(",", " ").split()
        are_names = all(word in model.variables for word in names) or (
            len(names) == 1 and did_you_mean(knew, model.variables)
        )
        knew = tuple(names) if are_names else ()
    for field, known in (("knew", knew), ("should_have_known", variable.should_have_known)):
        model.require_known(known, f"variables.{name}.{field}")
        for other in known:
            if name in model.ancestors([other]):
                raise model.fault(
                    name,
                    f"cannot know '{other}' before acting: the act decides it. "
                    f"Remove it from '{field}'.",
                )
    return Knowledge(frozenset(knew), frozenset(variable.should_have_known))


def _conduct(model: StructuralModel, situation: Situation, name: str) -> Conduct:
    variable = model.variables[name]
    duty, breach = _stated(variable.duty, "had a duty"), None
    if variable.required is not None:
        duty = f"{name} = {variable.required:g}"
        breach = situation.actual.values[name] != variable.required
    return Conduct(
        agent=variable.agent,
        duty=duty,
        breach=breach,
        intent=_stated(variable.intent, "meant to"),
        intended=_intended(model, situation, name),
        knew=(variable.knew,) if isinstance(variable.knew, str) else variable.knew,
        should_have_known=variable.should_have_known,
    )


def _stated(value: object, if_true: str) -> str | None:
    return value if isinstance(value, str) else if_true if value is True else None


def _intended(model: StructuralModel, situation: Situation, name: str) -> bool | None:
    """Whether the agent would prefer another action, were the outcome to happen regardless."""
    variable = model.variables[name]
    if variable.utility is None:
        return variable.intent if isinstance(variable.intent, bool) else None
    utility = model.expression(variable.utility, f"variables.{name}.utility", also=["outcome"])
    fixed = situation.at_actual([model.restatement] if model.restatement else [])

    def worth(value: float) -> float:
        return utility({"outcome": 1.0, **situation.under({name: value, **fixed}).values})

    chosen = worth(situation.actual.values[name])
    return any(worth(value) > chosen for value in situation.alternatives(name))
