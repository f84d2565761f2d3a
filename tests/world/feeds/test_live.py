import json

import pytest

from tests.support.website import website

RSS = """<?xml version="1.0"?><rss version="2.0"><channel><title>Coast</title>
<item><title>Nets &amp; knots</title><description>&lt;p&gt;A &lt;b&gt;new&lt;/b&gt; knot.&lt;/p&gt;
</description></item><item><title>If a &lt;b, R&amp;D</title></item></channel></rss>"""
ATOM = """<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Hills</title>
<entry><title>Lambs</title><summary>Early this year.</summary></entry></feed>"""


def open_meteo(query):
    """As in Open-Meteo's OpenAPI file: `forecast_hours` counts from the current hour."""
    assert (query["temperature_unit"], query["wind_speed_unit"]) == ("celsius", "kmh")
    values = {"weather_code": (61, 95), "temperature_2m": (7.6, 3.2), "wind_speed_10m": (19, 55.0)}
    body = {"latitude": float(query["latitude"]), "longitude": float(query["longitude"])}
    if "current" in query:
        body["current"] = {name: values[name][0] for name in query["current"].split(",")}
    else:
        hours = int(query["forecast_hours"])
        body["hourly"] = {
            name: [values[name][hour == 6] for hour in range(hours)]
            for name in query["hourly"].split(",")
        }
    return json.dumps(body)


def test_weather_and_forecasts_come_from_open_meteo(site, feeds):
    url = site.serve("/v1/forecast", open_meteo, "application/json")
    ask = feeds(weather={"source": "live", "url": f"{url}?temperature_unit=fahrenheit"})
    now = ask("weather", day=1, hour=7)
    assert now == {"day": 1, "hour": 7, "sky": "rain", "temperature": 8, "wind": 19}
    assert ask("weather", day=1, hour=7, ahead=6)["sky"] == "storm"


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, '{"error": true, "reason": "Latitude must be in range"}'),
        (200, "<html>Sign in to this network</html>"),
        (200, '{"current": {"weather_code": null, "temperature_2m": 1, "wind_speed_10m": 1}}'),
        (200, "[]"),
        (200, RSS.replace("knots", "&#55357;&#56832;")),
        (200, RSS.replace("knots", "&#99999999999;")),
    ],
)
def test_a_broken_service_is_an_answer_and_not_a_crash(site, feeds, status, body):
    url = site.serve("/broken", body, status=status)
    ask = feeds(weather={"source": "live", "url": url}, news={"source": "live", "urls": [url]})
    assert "error" in ask("weather", day=1, hour=7)
    assert "error" in ask("news", day=1)


def test_a_silent_service_is_given_up_on(site, feeds):
    url = site.serve("/slow", lambda _: str(site.closing.wait(30)))
    ask = feeds(timeout_seconds=0.2, weather={"source": "live", "url": url})
    assert "too long" in ask("weather", day=1, hour=7)["error"]


def test_rss_and_atom_are_dealt_in_turn_past_a_dead_feed(site, feeds):
    urls = [site.serve("/rss", RSS), site.serve("/down", "", status=503), site.serve("/a", ATOM)]
    assert feeds(news={"source": "live", "urls": urls})("news", day=1)["stories"] == [
        {"title": "Nets & knots", "text": "A new knot."},
        {"title": "Lambs", "text": "Early this year."},
        {"title": "If a <b, R&D", "text": ""},
    ]


def test_a_feed_that_names_a_local_file_does_not_open_it(site, feeds, tmp_path):
    (tmp_path / "mine.xml").write_text(RSS)
    url = site.serve("/rss", str(tmp_path / "mine.xml"))
    assert "error" in feeds(news={"source": "live", "urls": [url]})("news", day=1)


def test_a_page_is_read_as_its_visible_words(site, feeds):
    markup = "<title>Café</title><script>x()</script><p>Open <b>dai</b>ly</p><p>Cheap</p>"
    url = site.serve("/", markup.encode("latin-1"), "text/html; charset=iso-8859-1")
    page = feeds(web={"source": "live", "allow_private": [site.host]})("page", url=url)
    assert (page["title"], page["text"]) == ("Café", "Open daily Cheap")


@pytest.mark.parametrize(
    "ending", ["", "<a " * 30_000, f"<p>&#{'9' * 5000};", "<![x", "<!--"], ids=len
)
def test_a_page_that_breaks_off_is_read_up_to_there(site, feeds, ending):
    ask = feeds(web={"source": "live", "allow_private": [site.host]})
    assert ask("page", url=site.serve("/", f"<p>Our R&D{ending}"))["text"] == "Our R&D"


def test_a_port_that_cannot_exist_is_no_web_address(site, feeds):
    ask = feeds(web={"source": "live", "allow_private": ["127.0.0.1"]})
    url = f"http://127.0.0.1:{site.server_port + 65536}/"
    assert "not a web address" in ask("page", url=url)["error"]
    assert site.visits == []


def test_a_host_off_the_list_is_never_contacted(site, feeds):
    ask = feeds(web={"source": "live", "allow": ["calhost"]})
    site.serve("/", "hidden")
    assert "allowed list" in ask("page", url=f"http://localhost:{site.server_port}/")["error"]
    assert site.visits == []


def test_a_private_address_is_read_only_if_listed_as_such(site, feeds):
    site.serve("/", "intranet")
    url = f"http://{site.host}/"
    refused = feeds(web={"source": "live", "allow": ["127.0.0.1"]})("page", url=url)
    assert "private address" in refused["error"]
    assert site.visits == []
    read = feeds(web={"source": "live", "allow_private": ["127.0.0.1"]})("page", url=url)
    assert read["text"] == "intranet"


def test_each_redirect_is_checked(site, feeds):
    ask = feeds(web={"source": "live", "allow_private": [site.host]})
    site.serve("/new", "moved here")
    old = site.serve("/old", "", status=301, Location="/new")
    assert ask("page", url=old)["text"] == "moved here"
    with website() as other:
        away = site.serve("/away", "", status=302, Location=other.serve("/", "hidden"))
        assert "allowed list" in ask("page", url=away)["error"]
        assert other.visits == []
    loop = site.serve("/loop", "", status=302, Location="/loop")
    assert "too often" in ask("page", url=loop)["error"]


def test_only_text_of_a_sane_size_on_the_web_is_read(site, feeds, tmp_path):
    ask = feeds(web={"source": "live", "allow_private": [site.host]})
    assert "larger" in ask("page", url=site.serve("/big", b"x" * 5_100_000))["error"]
    assert "not a page" in ask("page", url=site.serve("/pic", b"\x89PNG", "image/png"))["error"]
    assert "only http" in ask("page", url=tmp_path.as_uri())["error"]
    assert "not a web address" in ask("page", url=f"http://{site.host}x/")["error"]
