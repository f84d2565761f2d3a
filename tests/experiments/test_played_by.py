import longtown


def test_a_policy_under_a_name_of_the_users_own_is_still_scripted(db):
    world = {"scenario": "investment", "endpoints": {"mine": {"model": "mock/decline"}}}
    config = {"name": "s", "seeds": 1, "world": world | {"models": {"mine": 3}}}
    study = longtown.study(config, workers=1, db=db)
    blamed = longtown.blame(study.runs[0].run, event=4, stage=1, report=False)
    assert study.played_by == blamed.played_by == "scripted agents"
