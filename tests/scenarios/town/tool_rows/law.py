from longtown.governance.records import Proposal
from tests.support.civics import enact, latest_proposal
from tests.support.tool_table import Row, does, hours_pass, how_many, remembers

HALL = "town_hall"
FINE = {"title": "Pay up", "effect": "fine", "target": "Cleo", "value": "2"}
MINE, THEIRS = [does("Ada", "propose", **FINE)], [does("Bram", "propose", **FINE)]
RESOLVED = [lambda town: enact(town, "resolution", text="Sweep the pier")]


def proposal(field):
    return lambda town: getattr(latest_proposal(town), field)


def printed(words):
    def watch(town):
        town.pass_hours(24)
        return words in town.happened("newspaper")[-1].text

    return watch


ROWS = [
    Row("propose", FINE, at=HALL, tells="fine Cleo 2 credits", watch=how_many(Proposal), becomes=1),
    Row("vote", {"proposal": 1, "choice": "yes"}, HALL, THEIRS, watch=proposal("yes"), becomes=2),
    Row(
        "comment_on_proposal",
        {"proposal": 1, "text": "Too harsh"},
        at=HALL,
        given=THEIRS,
        watch=proposal("comments"),
        becomes=("Ada: Too harsh",),
    ),
    Row("read_proposal", {"proposal": 1}, at=HALL, given=THEIRS, tells="For: Bram."),
    Row(
        "revise_proposal",
        {"proposal": 1, "value": "1"},
        at=HALL,
        given=MINE,
        watch=proposal("summary"),
        becomes="fine Cleo 1 credit, from purse or deposit",
    ),
    Row(
        "withdraw_proposal",
        {"proposal": 1},
        HALL,
        MINE,
        watch=proposal("status"),
        becomes="withdrawn",
    ),
    Row(
        "appeal",
        {"law": 1, "grounds": "No brooms"},
        at=HALL,
        given=RESOLVED,
        config={"rules": {"governance": {"reversibility": "appeal"}}},
        watch=proposal("appeal_of"),
        becomes="1",
    ),
    Row(
        "report_on_resolution",
        {"proposal": 1, "text": "It is swept"},
        at=HALL,
        given=RESOLVED,
        watch=remembers("Cleo", "It is swept"),
    ),
    Row("read_constitution", config={"constitution": ["Be brief."]}, tells="1. Be brief."),
    Row("list_laws", given=RESOLVED, tells='1 passed 3-0: resolve "Sweep the pier"'),
    Row("list_rules", {"about": "quota"}, at=HALL, tells="land.quota=3 [0 to 3]"),
    Row("read_newspaper", given=[*RESOLVED, hours_pass(24)], tells="passed 3 to 0"),
    Row("write_to_editor", {"text": "Fix the pier"}, "print_shop", watch=printed("Fix the pier")),
]
