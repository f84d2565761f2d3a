from longtown.scenarios.town.tools.land import Crop, Structure
from longtown.scenarios.town.tools.plans import Reminder, Todos
from longtown.scenarios.town.tools.routines import Routine
from tests.support.tool_table import Row, does, field_of, has, hours_pass, how_many, remembers

HOUR = 60
TODO = does("Ada", "add_todo", text="mend the net")
REMINDER = does("Ada", "schedule", text="feed the cat", hour=18)
BLOCK = does("Bram", "place_block", x=1, y=2, colour="blue")
ROUTINE = does("Ada", "save_routine", name="errand", steps=['go_to {"place": "bank"}', "wait"])
ECHO = {"name": "echo", "description": "Say it twice.", "source": "use('say', text=word * 2)"}
MADE = does("Ada", "make_tool", **ECHO, parameters=["word"])


def todos(town):
    mine = town.world.state.get(Todos, "Ada")
    return mine.items if mine else ()


def blocks(town):
    site = town.world.state.get(Structure, "common")
    return site.blocks if site else ()


ROWS = [
    Row("wait", {"minutes": 90}, watch=field_of("Ada", "wake_at"), becomes=90),
    Row("sleep", {"until_hour": 12}, watch=field_of("Ada", "asleep_until"), becomes=3 * HOUR),
    Row(
        "recharge",
        at="bakery",
        given=[has("Ada", energy_until=0)],
        watch=field_of("Ada", "energy_until"),
        becomes=24 * HOUR,
    ),
    Row(
        "study",
        at="school",
        given=[has("Ada", knowledge_until=0)],
        watch=field_of("Ada", "knowledge_until"),
        becomes=24 * HOUR,
    ),
    Row(
        "send_care",
        {"to": "Bram"},
        at="clinic",
        given=[has("Bram", energy_until=0, place="pier")],
        watch=field_of("Bram", "energy_until"),
        becomes=16 * HOUR,
    ),
    Row("go_to", {"place": "the Town Hall"}, watch=field_of("Ada", "place"), becomes="town_hall"),
    Row("follow", {"citizen": "Bram"}, watch=field_of("Ada", "following"), becomes="Bram"),
    Row(
        "stop_following",
        given=[does("Ada", "follow", citizen="Bram")],
        watch=field_of("Ada", "following"),
        becomes="",
    ),
    Row("list_places", tells="Bakery (food, work)"),
    Row("describe_place", {"place": "bank"}, tells="08:00-18:00, now open"),
    Row("list_citizens", tells="Bram (baker), Cleo (reporter)"),
    Row("find_tools", {"query": "fishing"}, tells="fish(): "),
    Row("load_skill", {"skill": "Blogs"}, watch=field_of("Ada", "skills"), becomes=("blogs",)),
    Row("add_todo", {"text": "mend the net"}, watch=todos, becomes=("mend the net",)),
    Row("finish_todo", {"number": 1}, given=[TODO], watch=todos, becomes=()),
    Row("schedule", {"text": "tea", "hour": 16}, watch=how_many(Reminder), becomes=1),
    Row("read_calendar", given=[REMINDER], tells="(1) day 1 18:00: feed the cat"),
    Row("unschedule", {"number": 1}, given=[REMINDER], watch=how_many(Reminder), becomes=0),
    Row("save_routine", {"name": "nap", "steps": ["wait"]}, watch=how_many(Routine), becomes=1),
    Row(
        "run_routine",
        {"name": "errand"},
        given=[ROUTINE],
        watch=field_of("Ada", "place"),
        becomes="bank",
    ),
    Row("list_routines", given=[ROUTINE], tells='errand: go_to {"place":"bank"}'),
    Row("delete_routine", {"name": "errand"}, given=[ROUTINE], watch=how_many(Routine), becomes=0),
    Row(
        "fish",
        at="pier",
        watch=field_of("Ada", "busy_until"),
        becomes=4 * HOUR,
    ),
    Row("plant", at="orchard", watch=how_many(Crop), becomes=1),
    Row(
        "harvest",
        at="orchard",
        config={"rules": {"land": {"ripening_hours": 1}}},
        given=[does("Bram", "plant"), hours_pass(1)],
        tells="Bram planted",
        watch=how_many(Crop),
        becomes=0,
    ),
    Row(
        "place_block",
        {"x": 1, "y": 2},
        at="common",
        given=[BLOCK],
        watch=lambda town: blocks(town)[-1],
        becomes=(1, 2, 1, "red", "Ada"),
    ),
    Row("remove_block", {"x": 1, "y": 2}, at="common", given=[BLOCK], watch=blocks, becomes=()),
    Row("view_site", at="common", given=[BLOCK], tells="1,2: 1 blue. Blocks laid: Bram 1"),
    Row("run_code", {"source": "6 * 7"}, tells="42"),
    Row("make_tool", ECHO, at="workshop", watch=remembers("Bram", "made the tool echo")),
    Row(
        "try_tool",
        {"name": "echo", "values": ["ho"]},
        at="workshop",
        given=[MADE],
        watch=remembers("Bram", 'Ada said: "hoho"'),
    ),
    Row("inspect_tool", {"name": "echo"}, at="workshop", given=[MADE], tells="word * 2"),
]
