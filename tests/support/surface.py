"""The public surface as text: a line for each thing, with the words that callers write."""

import dataclasses
import enum
import inspect
import re
import typing
from pathlib import Path

from fastapi import FastAPI
from pydantic import BaseModel
from typer.main import get_command

import longtown
import longtown.extend
import longtown.viewer
from longtown.cli.app import app
from longtown.engine.registry import STANDARD, scenario_type
from longtown.engine.shocks import ENGINE_SHOCKS
from longtown.experiments.runs.tables import tables_of
from longtown.experiments.study.design import StudySpec
from longtown.responsibility.causal_model import ModelFile
from longtown.scenarios.crossplay import CrossplaySpec
from longtown.scenarios.flags.analysis.spec import FlagSpec
from longtown.scenarios.logs.mapping import LogMapping
from longtown.telemetry.analysis import default_analysis
from longtown.viewer.api_routes import router

# Of the classes that a plugin makes, how many leading fields it may give.
_PUBLIC_FIELDS = {"Agent": 3, "Answer": 1, "Between": 2, "Call": 2, "Decision": 2, "Entity": 1}
_PUBLIC_FIELDS |= {"Gate": 2, "MaxLength": 1, "Motion": 4, "Plan": 2, "Request": 2}
_OTHER_FILES = {"study": StudySpec, "crossplay": CrossplaySpec, "flag-sweep": FlagSpec}
_OTHER_FILES |= {"causal-model": ModelFile, "import-mapping": LogMapping}


def public_surface():
    return dict([*_python(), *_commands(), *_routes(), *_addresses(), *_settings(), *_tables()])


def commands(command=None, path="longtown"):
    command = command or get_command(app)
    yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{path} {name}")


def _python():
    for module in (longtown, longtown.viewer, longtown.extend):
        for name in sorted(module.__all__):
            value = getattr(module, name)
            yield f"python {module.__name__}.{name}", _words_of(name, value)


def _words_of(name, value):
    if isinstance(value, enum.EnumMeta):
        return list(value.__members__)
    if inspect.isfunction(inspect.unwrap(value)):
        return list(_parameters(value))
    if name in _PUBLIC_FIELDS:
        return list(_parameters(value))[: _PUBLIC_FIELDS[name]]
    if value in (longtown.Run, longtown.Study):
        names = [field.name for field in dataclasses.fields(value)] + list(vars(value))
        return [f".{name}" for name in dict.fromkeys(names) if not name.startswith("_")]
    return []


def _parameters(function):
    """Those that can be given by position carry it, as in 1:run."""
    for position, each in enumerate(inspect.signature(function).parameters.values(), 1):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**", each.KEYWORD_ONLY: ""}
        if not each.name.startswith("_"):
            yield stars.get(each.kind, f"{position}:") + each.name


def _commands():
    for path, command in commands():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        options = [each for each in command.params if each not in arguments]
        words = [f"{n}:{each.metavar}" for n, each in enumerate(arguments, 1)]
        yield f"command {path}", words + [f for o in options for f in (*o.opts, *o.secondary_opts)]


def _routes():
    served = FastAPI()
    served.include_router(router)
    for path, methods in served.openapi()["paths"].items():
        for method, operation in methods.items():
            names = [each["name"] for each in operation.get("parameters", ())]
            yield f"route {method.upper()} {path}", names


def _addresses():
    """The fragments and parameters in the viewer's manual, as far as the page's code reads them."""
    root = Path(__file__).parents[2]
    manual = (root / "docs" / "viewer.md").read_text().split("## Addresses")[1].split("\n## ")[0]
    code = "".join(path.read_text() for path in (root / "longtown/viewer/page").rglob("*.js"))
    pages, rows = (
        re.findall(r"\w+", re.search(rf"const {name} = \[(.*?)\]", code, re.DOTALL)[1])
        for name in ("PAGES", "ROW_KEYS")
    )
    read = {*re.findall(r"\bparams\.(\w+)", code), *rows}
    for page, rest in re.findall(r"^\| `#/(\w+)(.*)", manual, re.MULTILINE):
        names = re.findall(r"[?&`]([a-z]+)[=`]", rest)
        if page in pages:
            yield f"address #/{page}", [name for name in names if name in read]
    yield "address #/*", [name for name in re.findall(r"`([a-z]+)=", manual) if name in read]


def _settings():
    """A table that an earlier config has too is listed once."""
    scenarios = {name: scenario_type({"scenario": name}, "config") for name in STANDARD}
    configs = {name: scenario.config_type for name, scenario in scenarios.items()} | _OTHER_FILES
    for shocks in (ENGINE_SHOCKS, *(each.shock_types for each in scenarios.values())):
        configs |= {f"shocks[{shock.kind}]": shock for shock in shocks}
    seen = set()
    for name, config in configs.items():
        for path, table in _tables_in(config, ""):
            if (path, table) not in seen:
                seen.add((path, table))
                keys = [field.alias or key for key, field in table.model_fields.items()]
                yield f"config {name}{path}", keys


def _tables_in(annotation, path):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield path, annotation
        for name, field in annotation.model_fields.items():
            yield from _tables_in(field.annotation, f"{path}.{name}")
    for inner in typing.get_args(annotation):
        yield from _tables_in(inner, path)


def _tables():
    for name, table in tables_of(default_analysis()).items():
        yield f"table {name}", list(table.types)
    yield "metrics", [metric["name"] for metric in longtown.list_metrics()]
