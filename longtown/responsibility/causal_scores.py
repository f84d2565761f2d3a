"""Every measure for every variable of a causal model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.settings import read_toml, validate
from longtown.responsibility.causal_model import ModelFile, StructuralModel
from longtown.responsibility.measures import Assessment, Knowledge, assess
from longtown.responsibility.norms import Conduct
from longtown.responsibility.situations import Counterfactuals, Effort, Situation


@dataclass(frozen=True)
class CausalModelScores:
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
