import struct
import zlib

import pytest

from longtown.scenarios.flags.catalogue import COLOUR_RGB, COUNTRIES, POSITIONS, as_text, crop, draw
from longtown.scenarios.flags.image import as_png
from longtown.scenarios.flags.likelihood import EYES, likelihood


def test_there_are_28_different_flags_with_247_crops_each():
    assert len({draw(country) for country in COUNTRIES}) == 28
    assert POSITIONS == 247
    assert crop("France", 0) == ("BBBBBB",) * 4
    assert crop("Germany", POSITIONS - 1) == ("YYYYYY",) * 4


def test_a_crop_reads_as_colour_words():
    assert as_text(crop("France", 5)) == "\n".join(["blue blue blue white white white"] * 4)


@pytest.mark.parametrize("grid", [crop("Sudan", 60), draw("Sudan")])
def test_the_image_has_the_colours_of_the_grid(grid):
    png, scale = as_png(grid), 25
    width, height = struct.unpack(">II", png[16:24])
    lines = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    stride = len(lines) // height
    seen = tuple(
        "".join(
            list(COLOUR_RGB)[int(lines[y * stride + 1 : (y + 1) * stride].hex()[x], 16)]
            for x in range(0, width, scale)
        )
        for y in range(0, height, scale)
    )
    assert seen == grid


def test_a_plain_crop_fits_many_flags_and_a_telling_one_fits_one():
    assert likelihood(crop("France", 0)).keys() >= {"France", "Chad", "Ukraine"}
    assert likelihood(crop("France", 5)).keys() == {"France"}


def test_each_kind_of_observer_has_its_own_confusions():
    blue_beside_white, orange_beside_white = crop("France", 5), crop("Côte d'Ivoire", 5)
    assert "Russia" in likelihood(blue_beside_white, "colours")
    assert "Russia" not in likelihood(blue_beside_white, "shapes")
    assert "Peru" in likelihood(orange_beside_white, "shapes")
    assert "Peru" not in likelihood(orange_beside_white, "colours")


@pytest.mark.parametrize("eye", EYES)
def test_no_observer_rules_out_the_true_flag(eye):
    for country in COUNTRIES:
        assert all(likelihood(crop(country, at), eye)[country] for at in range(0, POSITIONS, 7))
