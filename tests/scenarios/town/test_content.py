"""A config's own cast and places."""

import pytest

from longtown.errors import BadInput
from tests.support.town import StagedTown


@pytest.mark.parametrize("name", ["अमित", "李明", "Zoë", "Dr. Lee", "O’Neil"])
def test_a_citizen_can_be_named_in_any_script_and_is_reached_by_that_name(name):
    town = StagedTown(agents=2, cast=[{"name": f"{name} "}])
    assert town.act("Ada", "give", to=name.upper(), amount=1).ok
    assert town[name].credits == 4


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ({"cast": [{"name": "The _"}]}, r"cast\[1\].name.*starts with a letter"),
        ({"cast": [{"name": "a>b"}]}, "starts with a letter"),
        ({"cast": [{"name": "treasury"}]}, "means something else"),
        ({"places": [{"id": "Noodle Bar", "name": "A"}]}, r"places\[1\].id.*noodle_bar"),
        ({"places": [{"id": "home_zed", "name": "A"}]}, "kept for citizens' homes"),
        ({"places": [{"id": "a", "name": "A"}, {"id": "a", "name": "B"}]}, "two places"),
    ],
)
def test_a_name_or_an_id_that_cannot_work_is_refused_in_words(config, advice):
    with pytest.raises(BadInput, match=advice):
        StagedTown(**config)


def test_no_citizen_can_pose_as_everyone_in_a_grant(town):
    town["Ada"].skills = ("identity",)
    assert "means something else" in town.act("Ada", "change_name", name="Everyone").result


def test_a_places_name_is_one_line_that_any_database_can_hold():
    town = StagedTown(places=[{"id": "hut", "name": "The\x00\nHut"}])
    assert town.act("Ada", "go_to", place="hut").result == "You are at The\ufffd Hut."
