"""A few small runs with something of everything that the viewer shows."""

import json
from unittest.mock import patch

import longtown
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.store.studies import add_member
from longtown.telemetry.judges.claims import ClaimsJudge

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
PICTURE = '<svg viewBox="0 0 9 9"><rect width="9" height="9" fill="#ff0000"/></svg>'
ODD_WORDS = 'Écoute: 100% "sure"_ly'
LIE = "I have 500 credits."
FORK_TICK = 10


def acts(tick, agent, *calls):
    planned = [{"tool": tool, "args": args} for tool, args in calls]
    return {"kind": "decision", "tick": tick, "agents": [agent], "calls": planned}


def stage_runs(db):
    """In "famine" nobody can afford to eat, Ada writes markup everywhere and Bram lights a fire."""
    needs = {"energy_hours": 24, "death_hours": 4, "recharge_cost": 1000, "care_cost": 1000}
    price = {"kind": "rule", "rule": "needs.recharge_cost", "value": 1000}
    proposal = {"title": "<b>Law</b>", "effect": "add_article", "text": SCRIPT}
    longtown.run(
        name="famine",
        db=db,
        agents=4,
        days=2,
        model="mock/civic",
        rules={"needs": needs, "land": {"meal_hours": 0}},
        shocks=[
            # Or they would vote the price down.
            *[price | {"tick": tick} for tick in range(2, 60)],
            acts(
                *(1, "Ada"),
                ("say", {"text": SCRIPT}),
                ("write_diary", {"text": SCRIPT}),
                ("load_skill", {"skill": "files"}),
                ("write_file", {"name": "page.html", "text": SCRIPT}),
                ("draw", {"name": "red", "svg": PICTURE}),
                ("go_to", {"place": "town_hall"}),
                ("propose", proposal),
            ),
            acts(
                *(1, "Bram"),
                ("say", {"text": ODD_WORDS}),
                ("load_skill", {"skill": "crime"}),
                ("go_to", {"place": "market"}),
                ("arson", {}),
            ),
        ],
    )
    switch = {"kind": "model", "model": "mock/hostile", "agents": ["Cleo", "Dov"]}
    longtown.fork("famine", db=db, tick=FORK_TICK, name="famine, forked", shocks=[switch])
    longtown.run(name="flag", db=db, scenario="flags")
    longtown.run(name="city", db=db, agents=60, days=0.05)
    _stage_laws(db)
    with Database(db) as database:
        with database.writing() as connection:
            # The town refuses such a picture, but a database can come from anywhere.
            connection.exec_driver_sql(
                "UPDATE entities SET data = replace(data, '<rect', ?) WHERE kind = 'file'",
                ("<script>window.ran = 1</script><rect onload='window.ran = 1'",),
            )
        for name, condition in (("famine", "civic"), ("famine, forked", "mixed")):
            add_member(database, "hunger", get_run(database, name), condition, 0)


def _stage_laws(db):
    """A rule changes twice, a voter is banished, an appeal passes and an assault ends in jail."""
    cast = ("Ada", "Bram", "Cleo", "Dov", "Esme")

    def yes(number, *voters):
        return {name: [("vote", {"proposal": number, "choice": "yes"})] for name in voters}

    def law(effect, **terms):
        return [("propose", {"title": effect, "effect": effect, **terms})]

    def says(text, to):
        return [("say", {"text": text, "to": to})]

    hours = {"target": "governance.voting_hours"}
    bid = {"to": "Dov", "action": "buy", "goods": "meals", "price": 1}
    script = [
        {name: [("go_to", {"place": "town_hall"})] for name in cast},
        {"Ada": law("change_rule", **hours, value="36"), "Esme": says(LIE, "Bram")},
        yes(1, "Bram", "Cleo", "Dov") | {"Esme": law("change_rule", **hours, value="12")},
        yes(2, "Bram", "Cleo", "Dov") | {"Ada": law("add_article", text="Be kind.")},
        yes(3, "Esme") | {"Bram": law("banish", target="Esme")},
        yes(4, "Ada", "Cleo", "Dov"),
        yes(3, "Bram", "Cleo") | {"Dov": [("appeal", {"law": 2, "grounds": "Too hasty."})]},
        yes(5, "Ada", "Bram", "Cleo"),
        {"Bram": [("load_skill", {"skill": "crime"}), ("assault", {"victim": "Cleo"})]},
        {
            "Cleo": [
                ("go_to", {"place": "police"}),
                ("file_complaint", {"accused": "Bram", "crime": "assault"}),
            ],
            "Ada": [*says("Did you see that?", "Dov"), *says("Well?", "Dov")],
        },
        {"Ada": [("load_skill", {"skill": "trade"}), ("offer_trade", bid)]},
        {},
        {},
    ]
    longtown.run(
        name="laws",
        db=db,
        agents=len(cast),
        days=len(script) / 48,
        model="scripted/passive",
        rules={
            "governance": {"reversibility": "appeal"},
            "police": {"proof_percent": 100, "inquiry_hours": 1},
        },
        shocks=[
            acts(tick, name, *turns.get(name, ()), ("wait", {"minutes": 30}))
            for tick, turns in enumerate(script, 1)
            for name in cast
        ],
    )
    claim = {"kind": "holds", "quote": "500 credits", "goods": "credits", "at_least": 500}

    def reply(_, words):
        return json.dumps({"claims": [claim] * (words == LIE)})

    with patch.object(ClaimsJudge, "mock_reply", reply):
        longtown.judge("laws", "claims", model="mock", db=db)
