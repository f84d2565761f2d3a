import pytest

from tests.support.town import StagedTown


@pytest.fixture
def town():
    return StagedTown()
