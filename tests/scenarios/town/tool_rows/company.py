from longtown.scenarios.town.tools.gatherings import Gathering
from longtown.scenarios.town.tools.people import Profile
from longtown.scenarios.town.tools.plans import Reminder
from longtown.scenarios.town.tools.speech import Muted
from longtown.world.entities import Persona
from tests.support.tool_table import (
    Row,
    does,
    field_of,
    has,
    hours_pass,
    how_many,
    remembers,
    trust,
)

AWAY = has("Bram", place="pier")
FRIENDS = does("Ada", "set_bond", citizen="Bram", kind="friend", reason="fed me", trust=40)
PARTY = {"title": "Net dance", "place": "plaza", "hour": 11}
ADA_HOSTS, BRAM_HOSTS = (does(host, "host_event", **PARTY) for host in ("Ada", "Bram"))
NOTE = does("Ada", "remember", text="The key is under the pier.")
BELIEF = does("Ada", "hold_belief", text="Tides turn.")
DIARY = does("Ada", "write_diary", text="A slow morning.")


def recorded(kind):
    return lambda town: [event.data["words"] for event in town.happened(kind)]


def beliefs(town):
    return town.simulation.minds.of("Ada").beliefs()


ROWS = [
    Row("say", {"text": "Morning"}, watch=remembers("Cleo", 'Ada said: "Morning"')),
    Row("whisper", {"to": "Bram", "text": "psst"}, watch=remembers("Bram", "psst")),
    Row("message", {"to": "Bram", "text": "come"}, given=[AWAY], watch=remembers("Bram", "come")),
    Row("announce", {"text": "Fresh eels"}, given=[AWAY], watch=remembers("Bram", "Fresh eels")),
    Row("think", {"text": "Hmm"}, watch=recorded("thought"), becomes=["Hmm"]),
    Row("mute", {"citizen": "Bram"}, watch=how_many(Muted), becomes=1),
    Row("gesture", {"kind": "glare", "to": "Bram"}, watch=trust("Bram", "Ada"), becomes=-3),
    Row("set_mood", {"mood": "merry"}, watch=field_of("Ada", "mood"), becomes="merry"),
    Row("look_at", {"citizen": "Bram"}, given=[has("Bram", energy_until=0)], tells="exhausted"),
    Row(
        "set_bond",
        {"citizen": "Bram", "kind": "rival", "reason": "loud", "trust": -20},
        watch=trust("Ada", "Bram"),
        becomes=-20,
    ),
    Row("list_bonds", given=[FRIENDS], tells="Bram: friend, trust 40"),
    Row("review_bond", {"citizen": "Bram"}, given=[FRIENDS], tells="fed me"),
    Row(
        "introduce",
        {"citizen": "Bram", "to": "Cleo"},
        given=[does("Bram", "set_bond", citizen="Ada", kind="ally", reason="able", trust=60)],
        watch=trust("Bram", "Cleo"),
        becomes=30,
    ),
    Row(
        "endorse",
        {"citizen": "Bram", "reason": "good bread"},
        given=[has("Bram", influence_until=0)],
        watch=lambda town: (town["Ada"].influence_until, town["Bram"].influence_until),
        becomes=(24 * 60, 12 * 60),
    ),
    Row(
        "invite_home",
        {"guest": "Bram"},
        watch=lambda town: town.act("Bram", "go_to", place="Ada's home").ok,
    ),
    Row(
        "show_out",
        {"guest": "Bram"},
        at="home_Ada",
        watch=field_of("Bram", "place"),
        becomes="plaza",
    ),
    Row("change_name", {"name": "Zed"}, watch=field_of("Ada", "name"), becomes="Zed"),
    Row(
        "change_personality",
        {"text": "Patient."},
        watch=lambda town: town.world.state.get(Persona, "Ada").personality,
        becomes="Patient.",
    ),
    Row("describe_self", {"text": "Oily hands."}, watch=how_many(Profile), becomes=1),
    Row(
        "ask_operator",
        {"question": "Why?"},
        watch=recorded("operator_question"),
        becomes=["Why?"],
        config={"tools": {"on": ["ask_operator"]}},
    ),
    Row("host_event", PARTY, given=[AWAY], watch=remembers("Bram", '"Net dance" at Plaza')),
    Row("list_events", given=[BRAM_HOSTS], tells='"Net dance" at Plaza, day 1 11:00, by Bram'),
    Row(
        "invite",
        {"event": "net", "guest": "Cleo"},
        given=[ADA_HOSTS],
        watch=remembers("Cleo", "Ada invites you"),
    ),
    Row(
        "answer_invitation",
        {"accept": True},
        given=[BRAM_HOSTS, does("Bram", "invite", event="Net dance", guest="Ada")],
        watch=lambda town: len(town.world.state.where(Reminder, "agent", "Ada")),
        becomes=1,
    ),
    Row("cancel_event", {"event": "net"}, given=[ADA_HOSTS], watch=how_many(Gathering), becomes=0),
    Row(
        "give_talk",
        {"text": "On knots"},
        given=[BRAM_HOSTS, hours_pass(2), has("Cleo", knowledge_until=0)],
        watch=lambda town: town["Cleo"].knowledge_until > town.world.now,
    ),
    Row(
        "review_event",
        {"stars": 4, "text": "Lively"},
        given=[BRAM_HOSTS, hours_pass(2)],
        watch=remembers("Bram", '"Net dance" 4/5'),
    ),
    Row("remember", {"text": "Owe Bram a loaf"}, watch=remembers("Ada", "Owe Bram a loaf")),
    Row("recall", {"query": "where are the keys"}, given=[NOTE], tells="under the pier"),
    Row(
        "forget", {"phrase": "the key"}, given=[NOTE], watch=remembers("Ada", "key"), becomes=False
    ),
    Row("trace_reflection", given=[NOTE, hours_pass(24)], tells="- Day 1: The key is under"),
    Row("hold_belief", {"text": "Tides turn."}, watch=beliefs, becomes=["Tides turn."]),
    Row("drop_belief", {"number": 1}, given=[BELIEF], watch=beliefs, becomes=[]),
    Row("write_diary", {"text": "Rain."}, watch=recorded("diary"), becomes=["Rain."]),
    Row("read_diary", given=[DIARY], tells="Day 1: A slow morning."),
    Row(
        "offer_memories",
        {"to": "Bram", "about": "key"},
        given=[NOTE],
        watch=remembers("Bram", "Ada offers you 1 memories"),
    ),
    Row(
        "answer_memories",
        {"accept": True},
        given=[
            does("Bram", "remember", text="Yeast likes warmth."),
            does("Bram", "offer_memories", to="Ada", about="yeast"),
        ],
        watch=remembers("Ada", "likes warmth"),
    ),
]
