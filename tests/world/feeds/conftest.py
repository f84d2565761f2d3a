import asyncio

import pytest

from longtown.files.settings import validate
from longtown.world.clock import Clock
from longtown.world.feeds.services import Feeds
from longtown.world.feeds.settings import FeedSettings
from tests.support.website import website


@pytest.fixture
def site():
    with website() as served:
        yield served


@pytest.fixture
def feeds():
    """`feeds(**settings)` gives `ask(kind, **payload)`."""

    def open_feeds(recorded=None, **settings):
        opened = Feeds(validate(FeedSettings, settings, "world.toml"), Clock())
        opened.load(lambda run, kind: (recorded or {}).get(kind, []))
        services = opened.services()
        return lambda kind, **payload: asyncio.run(services[kind](payload)).value

    return open_feeds
