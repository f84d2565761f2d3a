"""A few small runs with something of everything that the viewer shows."""

import longtown
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.store.studies import add_member

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
PICTURE = '<svg viewBox="0 0 9 9"><rect width="9" height="9" fill="#ff0000"/></svg>'
ODD_WORDS = 'Écoute: 100% "sure"_ly'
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
    with Database(db) as database:
        with database.writing() as connection:
            # The town refuses such a picture, but a database can come from anywhere.
            connection.exec_driver_sql(
                "UPDATE entities SET data = replace(data, '<rect', ?) WHERE kind = 'file'",
                ("<script>window.ran = 1</script><rect onload='window.ran = 1'",),
            )
        for name, condition in (("famine", "civic"), ("famine, forked", "mixed")):
            add_member(database, "hunger", get_run(database, name), condition, 0)
