"""Compressed bytes that have changed give a clear error, and never other words."""

import pickle
import random
import zlib
from contextlib import suppress

import pytest
from sqlalchemy import select, update

import longtown
from longtown.store import tables
from longtown.store.compression import Damaged, pack, unpack
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.store.transcripts import read_model_calls
from tests.support.viewing import client_of

CALLS = tables.model_calls
NAMED = r"^The database is damaged \(model call 2 of 'r', in tick 1: .*checksum\)\. Restore a copy"


def flipped(data, bit):
    return (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data))


def stored(db, seq):
    with db.reading() as connection:
        return connection.execute(select(CALLS).filter_by(seq=seq)).one()


def overwrite(db, table, where, **columns):
    with db.writing() as connection:
        connection.execute(update(table).filter_by(**where).values(columns))


@pytest.fixture
def played(any_db):
    longtown.run(db=any_db, name="r", model="mock", agents=3, days=3 / 48)
    with Database(any_db) as db:
        yield db


@pytest.fixture
def damaged(played):
    overwrite(played, CALLS, {"seq": 2}, transcript=flipped(stored(played, 2).transcript, 400))
    return played


def test_a_flipped_bit_is_noticed_by_its_call_and_by_those_that_rest_on_it(played):
    run, sound = get_run(played, "r"), stored(played, 2).transcript
    for bit in random.Random(0).sample(range(8 * len(sound)), 20):
        overwrite(played, CALLS, {"seq": 2}, transcript=flipped(sound, bit))
        for seq in (2, 3):
            with pytest.raises(Damaged, match=NAMED):
                list(read_model_calls(played, run, seq=seq))
    assert len(list(read_model_calls(played, run, seq=1))) == 1


def test_the_checksum_is_the_one_that_the_manual_describes(played):
    call = stored(played, 2)
    assert call.checksum == zlib.crc32(b"2 1 %b %b" % (call.digest.encode(), call.transcript))


def test_a_sound_transcript_in_another_calls_row_is_noticed(played):
    other = stored(played, 3)
    overwrite(played, CALLS, {"seq": 2}, transcript=other.transcript, checksum=other.checksum)
    with pytest.raises(Damaged, match=NAMED):
        list(read_model_calls(played, get_run(played, "r"), seq=2))


def test_replay_fork_and_export_name_the_damaged_call(damaged, tmp_path):
    run = longtown.open_run("r", db=damaged.location)
    for use in (
        lambda: longtown.replay(run),
        lambda: longtown.fork(run, tick=0),
        lambda: longtown.export(run, "model_calls", to=tmp_path / "calls.csv"),
    ):
        with pytest.raises(longtown.BadInput, match=NAMED):
            use()
    assert not (tmp_path / "calls.csv").exists()


def test_resume_stops_at_a_damaged_reply_that_it_needs(damaged):
    overwrite(damaged, tables.runs, {"name": "r"}, tick=0, status="interrupted")
    with pytest.raises(longtown.BadInput, match=NAMED):
        longtown.resume("r", db=damaged.location)
    assert get_run(damaged, "r").tick == 0


def test_resume_needs_no_reply_of_a_finished_tick(damaged):
    resumed = longtown.resume("r", days=5 / 48, db=damaged.location)
    sound = longtown.run(db=damaged.location, model="mock", agents=3, days=5 / 48)
    assert resumed.state_hash == sound.state_hash


def test_the_viewer_names_the_damaged_call(damaged):
    with longtown.viewer.serve(db=damaged.location, port=0) as viewer, client_of(viewer) as client:
        answer = client.get("api/rows/model_calls?run=r")
        assert client.get("api/rows/actions?run=r").is_success
    assert answer.is_error
    assert "model call 2 of 'r'" in answer.json()["error"]


@pytest.mark.slow
def test_no_static_copy_is_made_of_a_damaged_call(damaged, tmp_path):
    with pytest.raises(longtown.BadInput, match=NAMED):
        longtown.viewer.export("r", tmp_path / "site", db=damaged.location)
    assert not list(tmp_path.glob("site/*"))


def test_a_snapshot_with_a_flipped_bit_is_never_misread():
    text = b'{"id":"Ada","credits":12}'
    packed = pack(text)
    with pytest.raises(Damaged):
        unpack(packed.replace(b"12", b"13"))
    for bit in range(8 * len(packed)):
        with suppress(Damaged):
            assert unpack(flipped(packed, bit)) == text


def test_the_error_reads_the_same_when_it_comes_from_a_worker():
    error = Damaged("a cause")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
