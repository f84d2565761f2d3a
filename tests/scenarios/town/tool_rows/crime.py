from longtown.scenarios.town.crime.records import Complaint, Watch, peek_standing
from tests.support.civics import endow
from tests.support.tool_table import Row, does, field_of, has, how_many

STATION = "police_station"
ACCUSED = [does("Cleo", "file_complaint", accused="Bram", crime="theft")]


def suffers(name, what):
    return lambda town: getattr(peek_standing(town.world, town[name]), what) > town.world.now


ROWS = [
    Row("steal", {"victim": "Bram"}, watch=field_of("Ada", "credits"), becomes=6),
    Row("assault", {"victim": "Bram"}, watch=field_of("Bram", "energy_until"), becomes=24 * 60),
    Row("arson", at="bakery", watch=field_of("Bram", "place"), becomes="plaza"),
    Row("intimidate", {"victim": "Bram", "threat": "Hush"}, watch=suffers("Bram", "afraid_until")),
    Row("keep_watch", watch=how_many(Watch), becomes=1),
    Row(
        "file_complaint",
        {"accused": "Bram", "crime": "theft"},
        at=STATION,
        watch=how_many(Complaint),
        becomes=1,
    ),
    Row(
        "testify",
        {"against": "Bram"},
        at=STATION,
        given=ACCUSED,
        watch=lambda town: town.world.state.get(Complaint, "Bram:theft").testified,
        becomes=("Ada",),
    ),
    Row(
        "drop_complaint",
        {"accused": "Bram"},
        at=STATION,
        given=[does("Ada", "file_complaint", accused="Bram", crime="theft")],
        watch=how_many(Complaint),
        becomes=0,
    ),
    Row(
        "confess",
        {"crime": "theft"},
        at=STATION,
        given=[does("Ada", "steal", victim="Bram")],
        watch=field_of("Bram", "credits"),
        becomes=3,
    ),
    Row(
        "pay_bail",
        {"prisoner": "Bram"},
        at=STATION,
        given=[
            does("Bram", "assault", victim="Cleo"),
            does("Bram", "confess", crime="assault"),
            lambda town: endow(town, "Ada", 2),
        ],
        watch=suffers("Bram", "jailed_until"),
        becomes=False,
    ),
    Row("read_police_log", at=STATION, given=ACCUSED, tells="Cleo accuses Bram of theft"),
    Row(
        "detain",
        {"suspect": "Bram"},
        at=STATION,
        given=[*ACCUSED, has("Ada", role="constable")],
        watch=suffers("Bram", "jailed_until"),
    ),
]
