"""The config's `[feeds]` table."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from longtown.files.settings import Settings

Source = Literal["synthetic", "file", "live", "recording"]
_KEY_IN_QUERY = re.compile(r"(key|token|secret|password)=", re.IGNORECASE)


def _web_address(url: str) -> str:
    """Errors do not quote it, since it may hold a password."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable():
        raise ValueError("write a whole address, such as https://example.org/feed")
    if "@" in parts.netloc or _KEY_IN_QUERY.search(parts.query):
        raise ValueError("it is stored with the run, so it may hold no password or key")
    return url


WebAddress = Annotated[str, AfterValidator(_web_address)]


class Feed(Settings):
    source: Source = Field("synthetic", description="synthetic, file, live or recording.")
    file: str = Field("", description='For "file": the path of a CSV or JSON Lines file.')
    run: str = Field("", description='For "recording": the run to play back, in this database.')

    @model_validator(mode="after")
    def _source_has_what_it_needs(self) -> Self:
        for source, field in (("file", "file"), ("recording", "run")):
            if self.source == source and not getattr(self, field):
                raise ValueError(f'source = "{source}" needs {field} = "..."')
            if self.source != source and getattr(self, field):
                raise ValueError(f'{field} is read only with source = "{source}"')
        return self


class WeatherFeed(Feed):
    latitude: float = Field(60.39, ge=-90, le=90, description='For "live": where the town lies.')
    longitude: float = Field(5.32, ge=-180, le=180, description="Degrees east.")
    url: WebAddress = Field(
        "https://api.open-meteo.com/v1/forecast", description='For "live": an Open-Meteo endpoint.'
    )


class NewsFeed(Feed):
    urls: tuple[WebAddress, ...] = Field((), description='For "live": RSS or Atom feeds.')
    items_per_day: int = Field(3, ge=0, le=20, description="Stories that reach the library.")

    @model_validator(mode="after")
    def _live_has_feeds(self) -> Self:
        if self.source == "live" and not self.urls:
            raise ValueError('source = "live" needs urls = ["https://..."]')
        return self


class WebFeed(Feed):
    allow: tuple[str, ...] = Field(
        (), description='For "live": hosts that citizens may read, with their subdomains.'
    )
    allow_private: tuple[str, ...] = Field(
        (), description="Hosts, or host:port, that may be read although their address is private."
    )

    @model_validator(mode="after")
    def _live_has_hosts(self) -> Self:
        if self.source == "live" and not (self.allow or self.allow_private):
            raise ValueError('source = "live" needs allow = ["example.org"]')
        for host in (*self.allow, *self.allow_private):
            if not host or any(mark in host for mark in "/*@ "):
                raise ValueError(f"'{host}' must be a bare host name, such as example.org")
        for host in self.allow:
            if host.count(":") == 1:
                raise ValueError(f"write '{host}' without its port, or move it to allow_private")
        return self


class FeedSettings(Settings):
    seed: int = Field(
        0, ge=0, lt=2**63, description="Seeds the synthetic feeds. The run's seed does not."
    )
    timeout_seconds: float = Field(10, gt=0, le=300, description="For each live request.")
    weather: WeatherFeed = WeatherFeed()
    news: NewsFeed = NewsFeed()
    web: WebFeed = WebFeed()
