import pytest

import longtown
from longtown.errors import BadInput
from longtown.store.database import Database
from longtown.store.reads import models_at
from longtown.store.runs import get_run

NAMES = [
    "安娜·林德",
    "ジョン・スミス",
    "علی\u200cرضا",
    "בן־גוריון",
    "ཚེ་རིང",
    "Gal·la",
    "O‘Neil",
    "प्रिया",
]


def cast(*names):
    return {"cast": [{"name": name, "role": "cook", "personality": "Kind."} for name in names]}


def test_a_name_may_be_written_as_its_own_script_writes_it(db):
    longtown.run(cast(*NAMES), name="t", agents=len(NAMES), days=0.05, db=db)
    with Database(db) as opened:
        assert set(models_at(opened, get_run(opened, "t"), 0)) == set(NAMES)


def test_a_character_that_no_name_has_is_named(db):
    with pytest.raises(BadInput, match="and no '<'"):
        longtown.run(cast("Ann<b>"), agents=1, days=0.05, db=db)
