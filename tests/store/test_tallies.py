import longtown
from tests.support.showcase import acts


def test_the_votes_that_are_not_struck_add_up_to_the_tally(db):
    rest = ("wait", {"minutes": 30})
    hall = ("go_to", {"place": "town_hall"})

    def vote(choice):
        return ("vote", {"proposal": 1, "choice": choice})

    shocks = [
        acts(
            1, "Ada", hall, ("propose", {"title": "A", "effect": "resolution", "text": "a"}), rest
        ),
        *[acts(1, name, hall, rest) for name in ("Bram", "Cleo")],
        acts(2, "Ada", rest),
        acts(2, "Bram", vote("no"), rest),
        acts(2, "Cleo", rest),
        acts(3, "Ada", ("revise_proposal", {"proposal": 1, "text": "b"}), rest),
        *[acts(3, name, rest) for name in ("Bram", "Cleo")],
        *[acts(4, name, vote("yes"), rest) for name in ("Bram", "Cleo")],
        {"kind": "departure", "tick": 5, "agents": ["Cleo"]},
    ]
    run = longtown.run(db=db, agents=8, days=5 / 48, model="scripted/passive", shocks=shocks)
    votes = run.table("votes").sort("tick", "agent")["agent", "struck"].rows()
    assert votes == [
        *(("Ada", "revised"), ("Bram", "revised")),
        *(("Ada", None), ("Bram", None), ("Cleo", "voter gone")),
    ]
    assert run.table("proposals")["yes", "no"].rows() == [(2, 0)]
