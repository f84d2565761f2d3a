"""Reading and changing a rule by its dotted path, such as `crime.theft_limit`."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from longtown.errors import did_you_mean

R = TypeVar("R", bound=BaseModel)


class BadRule(ValueError):
    """No such rule, or a value that it cannot take."""


def list_rules(rules: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """Each rule's path, value and description."""
    for name, field in type(rules).model_fields.items():
        value = getattr(rules, name)
        if isinstance(value, BaseModel):
            yield from list_rules(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value, field.description or ""


def rule_path(rules: BaseModel, written: str) -> str:
    """The full path of a rule, given that or its unique last part."""
    wanted = written.strip().casefold().replace(" ", "_").removeprefix("rules.")
    paths = [path for path, _, _ in list_rules(rules)]
    found = [path for path in paths if path == wanted or path.endswith(f".{wanted}")]
    if len(found) == 1:
        return found[0]
    if found:
        raise BadRule(f"'{written}' could be {' or '.join(found)}.")
    raise BadRule(f"There is no rule '{written[:80]}'.{did_you_mean(wanted, paths)}")


def with_rule(rules: R, path: str, value: object) -> R:
    """A copy of the rules with one changed, checked like a config."""
    data = section = rules.model_dump()
    *sections, name = path.split(".")
    for part in sections:
        section = section[part]
    section[name] = value
    try:
        return type(rules).model_validate(data)
    except ValidationError as error:
        raise BadRule(f"{path} cannot be {value!r}: {error.errors()[0]['msg']}.") from None
