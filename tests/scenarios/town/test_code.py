from longtown.scenarios.town.toolbox import adopt_tool
from tests.support.tool_table import use


def make(town, source, name="errand", **more):
    town.gather("Ada", at="workshop")
    return town.act("Ada", "make_tool", name=name, description="Helps.", source=source, **more)


def test_a_made_tool_is_everyones_once_adopted_and_acts_as_its_user(town):
    make(town, "use('say', text='I want ' + thing)", parameters=["thing"])
    assert not town.act("Bram", "errand", thing="flour").ok
    assert not use(town, "Bram", "try_tool", name="errand", values=["flour"]).ok
    adopt_tool(town.world, "errand")
    assert town.act("Bram", "errand", thing="flour").ok
    assert "errand" in [tool.name for tool in town.seen["Bram"].tools]
    assert 'Bram said: "I want flour"' in town.memories_of("Cleo")


def test_code_cannot_use_a_tool_that_its_user_may_not(town):
    action = use(town, "Ada", "run_code", source="use('recharge')")
    assert not action.ok
    assert "recharge works only where food is served" in action.result


def test_code_that_fails_half_way_changes_nothing(town):
    assert not use(town, "Ada", "run_code", source="use('say', text='oops')\n1 / 0").ok
    assert "oops" not in town.memories_of("Bram")


def test_code_makes_only_a_few_calls_and_cannot_recurse_for_ever(town):
    assert (
        "at most 6" in use(town, "Ada", "run_code", source="while True: use('list_places')").result
    )
    make(town, "use('errand')")
    adopt_tool(town.world, "errand")
    assert "Too many tools" in town.act("Bram", "errand").result


def test_a_tools_name_cannot_be_taken_twice(town):
    assert make(town, "1").ok
    for name in ("errand", "go_to", "goto", "Two words"):
        assert not make(town, "2", name=name).ok


def test_a_routine_stops_at_a_refusal_and_keeps_what_came_before(town):
    steps = ['go_to {"place": "pier"}', "recharge", 'go_to {"place": "plaza"}']
    use(town, "Ada", "save_routine", name="lunch", steps=steps)
    assert "Stopped at recharge" in use(town, "Ada", "run_routine", name="lunch").result
    assert town["Ada"].place == "pier"
    assert not use(town, "Ada", "save_routine", name="bad", steps=["go_to {pier"]).ok
