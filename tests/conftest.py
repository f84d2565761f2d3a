import pytest

from tests.support.cluster import dask_cluster
from tests.support.databases import postgres_database
from tests.support.town import StagedTown


@pytest.fixture
def town():
    return StagedTown()


@pytest.fixture(autouse=True)
def away_from_the_users_files(tmp_path, monkeypatch):
    monkeypatch.delenv("LONGTOWN_DB", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "runs.db")


@pytest.fixture
def postgres():
    with postgres_database() as url:
        yield url


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path) as address_and_workers:
        yield address_and_workers


@pytest.fixture(params=["db", pytest.param("postgres", marks=pytest.mark.postgres)])
def any_db(request):
    """Runs a test on SQLite and on PostgreSQL."""
    return request.getfixturevalue(request.param)
