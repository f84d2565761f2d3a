"""The flags, drawn on a grid of colour letters, and the crops that can be cut from them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

WIDTH, HEIGHT = 24, 16
CROP_WIDTH, CROP_HEIGHT = 6, 4
_ACROSS = WIDTH - CROP_WIDTH + 1
POSITIONS = _ACROSS * (HEIGHT - CROP_HEIGHT + 1)
_TRIANGLE_REACH = 10

Grid = tuple[str, ...]
"""Rows from the top, a letter for each cell."""

_DATA = tomllib.loads(files(__package__).joinpath("flags.toml").read_text(encoding="utf-8"))
COUNTRIES: tuple[str, ...] = tuple(_DATA["flags"])
COLOUR_NAMES: dict[str, str] = {spec["letter"]: name for name, spec in _DATA["palette"].items()}
COLOUR_RGB: dict[str, bytes] = {
    spec["letter"]: bytes(spec["rgb"]) for spec in _DATA["palette"].values()
}


@cache
def draw(country: str) -> Grid:
    """The whole flag. A cell takes the colour at its centre."""
    design = _DATA["flags"][country]

    def letter(x: float, y: float) -> str:
        if "triangle" in design and x < _TRIANGLE_REACH * (1 - abs(2 * y / HEIGHT - 1)):
            colour = design["triangle"]
        elif "rows" in design:
            colour = design["rows"][int(y * len(design["rows"]) / HEIGHT)]
        else:
            colour = design["columns"][int(x * len(design["columns"]) / WIDTH)]
        return str(_DATA["palette"][colour]["letter"])

    return tuple("".join(letter(x + 0.5, y + 0.5) for x in range(WIDTH)) for y in range(HEIGHT))


def corner(position: int) -> tuple[int, int]:
    """The column and row of a crop's top left cell. Positions count in reading order."""
    return position % _ACROSS, position // _ACROSS


@cache
def crop(country: str, position: int) -> Grid:
    left, top = corner(position)
    return tuple(row[left : left + CROP_WIDTH] for row in draw(country)[top : top + CROP_HEIGHT])


def as_text(grid: Grid) -> str:
    """The grid in colour words, for models that cannot see."""
    return "\n".join(" ".join(COLOUR_NAMES[letter] for letter in row) for row in grid)


def countries_in(text: str) -> list[str]:
    """The countries that a text names, whatever its letter case and accents."""
    words = _plain(text)
    return [
        country
        for country, design in _DATA["flags"].items()
        if any(_plain(name) in words for name in (country, *design.get("also", ())))
    ]


def _plain(text: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return f" {' '.join(re.findall('[a-z]+', bare.casefold()))} "
