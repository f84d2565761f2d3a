"""How `--help` is laid out."""

from typing import Any

from typer.core import TyperGroup

_SECTIONS = {
    "Play a world": ("init", "run", "resume", "fork", "replay", "answer", "join"),
    "Look at runs": ("ls", "show", "transcript", "ask", "view", "metrics", "export", "tools"),
    "Read what agents say": ("judge",),
    "Move runs": ("import", "copy", "rm"),
    "Compare many worlds": ("study", "report", "warn"),
    "Find causes": ("blame", "trace", "ratings"),
    "Test models in small games": ("crossplay", "flags"),
}


class SectionedHelp(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _say_defaults_in_words(self)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )


def _say_defaults_in_words(command: Any) -> None:
    """Most defaults live in a config, where typer cannot see them. All are written one way."""
    for each in command.params:
        if each.default and each.default is not True and "Default:" not in each.help:
            each.help += f" Default: {each.default}."
        each.show_default = False
    for below in getattr(command, "commands", {}).values():
        _say_defaults_in_words(below)
