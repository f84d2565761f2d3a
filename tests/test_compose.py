from pathlib import Path

import yaml

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())[
    "services"
]


def test_one_service_builds_the_image_and_the_others_never_pull_it():
    ours = {name: each for name, each in SERVICES.items() if each["image"] == "longtown:local"}
    assert [name for name, each in ours.items() if "build" in each] == ["world"]
    assert {each["pull_policy"] for name, each in ours.items() if name != "world"} == {"never"}


def test_a_users_flags_come_after_the_pace_and_do_not_replace_it():
    assert "--realtime 60 ${LONGTOWN_RUN_FLAGS:-}" in SERVICES["world"]["command"][-1]
