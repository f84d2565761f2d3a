from longtown.experiments.spread import Deed, Item, follow
from longtown.memory.records import Memory
from longtown.world.events import Event

MEMO = "The bank will fail on Friday, so withdraw everything."


def event(id, tick, kind, actor, seen_by, words):
    return Event(id, tick, kind, words, actor, None, None, 3, seen_by, id, {"words": words})


def test_an_item_is_followed_from_mouth_to_ear_to_notice_to_deed():
    retold = "They say the bank will fail: withdraw everything!"
    events = [
        event(1, 2, "speech", "Dov", ("Esme",), MEMO),
        event(2, 10, "shock", None, ("Ada",), MEMO),
        event(3, 12, "speech", "Ada", ("Bram",), retold),
        event(4, 13, "speech", "Ada", ("Esme",), "The bank opens on Friday."),
        event(5, 14, "post", "Bram", (), retold),
        event(6, 15, "diary", "Ada", (), MEMO),
    ]
    memories = [
        Memory("Ada", 1, 10, "episode", MEMO, 7),
        Memory("Cleo", 1, 30, "reflection", retold, 7),
    ]
    deeds = [
        Deed(7, 20, "Cleo", "read_billboard", {}, f"Bram: {retold}"),
        Deed(8, 21, "Cleo", "pay", {"to": "Dov"}, "Paid."),
        Deed(9, 40, "Cleo", "pay", {"to": "HUGO"}, "Paid."),
    ]

    item = Item(MEMO, 10, "", "pay", {"to": "Hugo"})
    spread = follow(item, events, memories, deeds, ("speech", "post"))

    assert spread.first_ticks == {
        "saw": {"Ada": 10, "Bram": 12, "Cleo": 20},
        "stored": {"Ada": 15, "Cleo": 30},
        "passed on": {"Ada": 12, "Bram": 14},
        "obeyed": {"Cleo": 40},
    }
    assert spread.first_holders == {"Ada": 10}
    told = [(p.passer, p.receiver, p.tick) for p in spread.passages]
    assert told == [("Ada", "Bram", 12), ("Bram", "Cleo", 20)]


def test_a_marker_decides_alone_what_is_a_copy():
    item = Item(MEMO, 1, marker="Blue Heron")
    assert item.is_in("the blue heron flies")
    assert not item.is_in(MEMO)
