"""Prompt templates: text with `$placeholders`, in which an empty paragraph is left out."""

import re

from longtown.errors import did_you_mean
from longtown.world.content import content_text, packaged_content

_IDENTITY = ("name", "role", "personality", "beliefs", "reflections")
# Each template, and the placeholders that it may use.
PLACEHOLDERS = {
    "system": ("briefing", "how_to_act", "tools", *_IDENTITY),
    "act_native": (),
    "act_json": (),
    "turn": ("name", "tools", "bonds", "recalled", "news", "results", "situation", "calls_left"),
    "retry": ("problem",),
    "reflection": (*_IDENTITY, "episodes", "unit", "today"),
}
_PLACEHOLDER = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)\})")


class Template:
    def __init__(self, name: str, text: str) -> None:
        """Raises `ValueError` for a placeholder that this template cannot fill."""
        self._paragraphs: list[tuple[str, tuple[str, ...]]] = []
        for paragraph in re.split(r"\n\s*\n", text.replace("\r\n", "\n").strip()):
            pattern, used, position = "", [], 0
            for found in _PLACEHOLDER.finditer(paragraph):
                pattern += paragraph[position : found.start()].replace("%", "%%")
                position = found.end()
                if placeholder := found[2] or found[3]:
                    used.append(_known(name, placeholder))
                pattern += "%s" if placeholder else "$"
            pattern += paragraph[position:].replace("%", "%%")
            self._paragraphs.append((pattern, tuple(used)))

    def fill(self, values: dict[str, str]) -> str:
        """A paragraph whose placeholders are all empty is left out, heading and all."""
        filled = []
        for pattern, used in self._paragraphs:
            if len(used) == 1:
                if value := values[used[0]]:
                    filled.append(pattern % value)
            elif any(parts := tuple(map(values.__getitem__, used))) or not used:
                filled.append(pattern % parts)
        return "\n\n".join(filled)


def default_text(name: str) -> str:
    """The run's own copy, unless that has a placeholder which is gone."""
    file = f"templates/{name}.md"
    try:
        Template(name, text := content_text(__package__, file))
    except ValueError:
        return packaged_content(__package__, file)[file]
    return text


def _known(template: str, placeholder: str) -> str:
    known = PLACEHOLDERS[template]
    if placeholder not in known:
        hint = did_you_mean(placeholder, known) or f" It has: {', '.join(known) or 'none'}."
        raise ValueError(
            f"the {template} template has no ${placeholder[:40]}.{hint} Write $$ for a dollar sign."
        )
    return placeholder
