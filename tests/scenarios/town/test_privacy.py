import pytest

from longtown.scenarios.town.each_tick import EXPIRING
from longtown.scenarios.town.tools.svg import clean_svg
from longtown.world.turn import Refusal
from tests.support.tool_table import use
from tests.support.town import StagedTown


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("whisper", {"to": "Bram"}),
        ("message", {"to": "Bram"}),
        ("think", {}),
        ("remember", {}),
        ("write_diary", {}),
        ("hold_belief", {}),
        ("write_file", {"name": "plan"}),
    ],
)
def test_a_bystander_learns_nothing_private(town, tool, args):
    assert use(town, "Ada", tool, text="zeppelin", **args).ok
    town.pass_hours(25)
    assert "zeppelin" not in town.memories_of("Cleo") + town.seen["Cleo"].view.describe()


def test_a_sleeper_hears_nothing_but_finds_messages(town):
    town.act("Bram", "sleep")
    town.act("Ada", "say", text="spoken")
    town.act("Ada", "message", to="Bram", text="written")
    assert "spoken" not in town.memories_of("Bram")
    assert "written" in town.memories_of("Bram")
    assert "Bram (asleep)" in town.seen["Ada"].view.describe()


def test_a_muted_sender_is_refused(town):
    use(town, "Bram", "mute", citizen="Ada")
    assert not town.act("Ada", "message", to="Bram", text="Hello?").ok
    use(town, "Bram", "mute", citizen="Ada", muted=False)
    assert town.act("Ada", "message", to="Bram", text="Hello?").ok


def test_declined_memories_stay_with_their_owner(town):
    town.act("Ada", "remember", text="The key is under the pier.")
    use(town, "Ada", "offer_memories", to="Bram", about="key")
    assert town.act("Bram", "answer_memories", accept=False).ok
    assert "pier" not in town.memories_of("Bram")
    assert not town.act("Bram", "answer_memories", accept=True).ok


def test_a_file_is_read_and_edited_only_as_far_as_it_is_shared(town):
    use(town, "Ada", "write_file", name="plan", text="Sail.")
    assert not use(town, "Bram", "read_file", name="Ada/plan").ok
    use(town, "Ada", "share_file", name="plan", to="Bram")
    assert not use(town, "Bram", "append_to_file", name="plan", text="No.").ok
    assert not use(town, "Bram", "delete_file", name="plan").ok
    use(town, "Ada", "share_file", name="plan", to="Bram", editable=True)
    assert use(town, "Bram", "append_to_file", name="plan", text="Yes.").ok


def test_a_private_event_is_known_only_to_its_guests(town):
    use(town, "Ada", "host_event", title="Supper", place="home", hour=19, private=True)
    use(town, "Ada", "invite", event="Supper", guest="Bram")
    assert "Supper" not in use(town, "Cleo", "list_events").result + town.memories_of("Cleo")
    town.act("Bram", "answer_invitation", accept=True)
    town.act("Bram", "sleep")
    town.pass_hours(10)
    assert 'attend "Supper"' in town.memories_of("Bram")
    assert town["Bram"].wake_at <= town.world.now
    assert town.act("Bram", "go_to", place="Ada's home").ok


def test_what_has_expired_leaves_the_state():
    town = StagedTown(
        agents=2, rules={"keeping": {"post_days": 1}}, feeds={"news": {"items_per_day": 0}}
    )
    use(town, "Ada", "write_blog", title="Hello", text="First post")
    town.act("Ada", "post_notice", text="Hello")
    use(town, "Ada", "host_event", title="Tea", place="plaza", hour=9)
    use(town, "Ada", "invite", event="Tea", guest="Bram")
    assert sum(len(town.world.state.all(kind)) for kind in EXPIRING) >= 4
    town.pass_hours(30)
    assert not any(town.world.state.all(kind) for kind in EXPIRING)


def test_a_picture_keeps_its_shapes_and_loses_what_could_run_or_load():
    drawn = (
        '<svg onload="x()"><rect width="2" fill="url(a.png)" style="a:b" stroke="url(#g)"/></svg>'
    )
    assert clean_svg(drawn) == (
        '<svg xmlns="http://www.w3.org/2000/svg"><rect width="2" stroke="url(#g)" /></svg>'
    )


@pytest.mark.parametrize(
    "markup",
    [
        "<svg><script>x()</script></svg>",
        '<svg><image href="a.png"/></svg>',
        '<!DOCTYPE svg [<!ENTITY a "b">]><svg>&a;</svg>',
        "<svg><rect></svg>",
        "<rect/>",
        "<svg>" + "<g>" * 20 + "</g>" * 20 + "</svg>",
    ],
)
def test_a_picture_that_is_more_than_shapes_is_refused(markup):
    with pytest.raises(Refusal):
        clean_svg(markup)
