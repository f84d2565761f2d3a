import pytest

from longtown.errors import BadInput
from longtown.world.feeds.items import SKIES


def test_synthetic_feeds_depend_on_their_own_seed(feeds):
    def fortnight(seed):
        ask = feeds(seed=seed)
        return [(ask("weather", day=day, hour=7), ask("news", day=day)) for day in range(1, 15)]

    assert fortnight(1) == fortnight(1) != fortnight(2)


def test_a_synthetic_year_has_every_sky_and_its_forecasts_come_true(feeds):
    ask = feeds()
    assert {ask("weather", day=day, hour=7)["sky"] for day in range(1, 366)} == set(SKIES)
    forecast, later = ask("weather", day=3, hour=22, ahead=12), ask("weather", day=4, hour=10)
    assert all(forecast[field] == later[field] for field in ("sky", "temperature", "wind"))


def test_the_synthetic_web_lists_its_pages(feeds):
    ask = feeds()
    first = ask("page", url="")["text"].split(", ")[0]
    assert ask("page", url=f"https://{first.upper()}/")["title"] == "Tides"
    assert "error" in ask("page", url="almanac.example/nothing")


@pytest.mark.parametrize(
    "content",
    [
        "day,hour,sky,temperature\n1,7,clear,10.4\n1,2,storm,-1\n2,,61,\n",
        "\ufeffDay;Hour;Sky;Temperature\r\n2;;Rainy;\r\n\r\n1;07:00;Sunny;10,4\r\n1;2;STORM;-1\r\n",
        '{"day":1,"sky":"clear","temperature":10}\n{"day":1,"hour":2,"sky":95}\n'
        '{"day":2,"sky":"rain"}',
    ],
)
def test_a_weather_row_holds_until_the_next(feeds, tmp_path, content):
    (tmp_path / "weather").write_text(content, encoding="utf-8")
    ask = feeds(weather={"source": "file", "file": str(tmp_path / "weather")})
    times = [(1, 7), (1, 23), (1, 4), (2, 7), (90, 7)]
    reports = [ask("weather", day=day, hour=hour) for day, hour in times]
    assert [report["sky"] for report in reports] == ["clear", "clear", "storm", "rain", "rain"]
    assert reports[0]["temperature"] == 10


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Temperature (°C),Wind (km/h)", "-20,90"),
        ("Temp [°F],Wind speed (m/s)", "-4,25"),
        ("temperature_c,wind_mph", "-20,56"),
    ],
)
def test_a_heading_may_name_its_unit(feeds, tmp_path, caplog, headings, cells):
    (tmp_path / "sky.csv").write_text(f"day,hour,sky,{headings}\n1,7,snow,{cells}\n", "utf-8")
    ask = feeds(weather={"source": "file", "file": str(tmp_path / "sky.csv")})
    report = ask("weather", day=1, hour=7)
    assert (report["temperature"], report["wind"], caplog.text) == (-20, 90, "")


def test_what_a_news_file_loses_is_named(feeds, tmp_path, caplog):
    rows = "".join(f"1,Story {n},The bridge is shut,Bo\n" for n in range(5))
    (tmp_path / "news.csv").write_text(f"day,title,body,author\n{rows}")
    ask = feeds(news={"source": "file", "file": str(tmp_path / "news.csv")})
    assert [story["text"] for story in ask("news", day=1)["stories"]] == ["The bridge is shut"] * 3
    assert "2 stories are past the limit of 3 a day, the first on day 1" in caplog.text
    assert "not read: 'author'" in caplog.text


def test_news_and_pages_come_from_files(feeds, tmp_path):
    (tmp_path / "news.csv").write_text("day,title,text\n2,Flood,The river rose.\n")
    (tmp_path / "web.jsonl").write_text('{"url": "https://a.example/x", "text": "Hello"}\n')
    ask = feeds(
        news={"source": "file", "file": str(tmp_path / "news.csv")},
        web={"source": "file", "file": str(tmp_path / "web.jsonl")},
    )
    assert ask("news", day=1)["stories"] == []
    assert ask("news", day=2)["stories"] == [{"title": "Flood", "text": "The river rose."}]
    assert ask("page", url="a.example/x")["text"] == "Hello"


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("day,sky,wind (Beaufort)\n1,clear,4", r"the unit in the heading 'wind \(Beaufort\)'"),
        ("day,sky\n1,clear\n2,frogs", "line 3: 'sky' is 'frogs'"),
        ("day,sky\n0,clear", "'day' is '0'"),
        ("day,sky,temperature\n1,clear,288", "from -90 to 60"),
        ("day,sky\n1,clear\n1,rain", "earlier row"),
        ("day,mood\n1,clear", "no column 'sky'"),
    ],
)
def test_a_bad_weather_file_is_refused_before_anything_is_asked(feeds, tmp_path, rows, complaint):
    (tmp_path / "weather.csv").write_text(rows)
    with pytest.raises(BadInput, match=complaint):
        feeds(weather={"source": "file", "file": str(tmp_path / "weather.csv")})


def test_a_recording_gives_the_answers_that_were_recorded(feeds):
    questions = [
        ("weather", {"day": 1, "hour": 7}),
        ("weather", {"day": 1, "hour": 7, "ahead": 24}),
        ("news", {"day": 1}),
        ("page", {"url": ""}),
        ("page", {"url": "almanac.example/tides"}),
    ]
    original, recorded = feeds(seed=5), {}
    for kind, payload in questions:
        recorded.setdefault(kind, []).append(original(kind, **payload))
    source = {"source": "recording", "run": "first"}
    again = feeds(recorded, weather=source, news=source, web=source)
    for kind, payload in questions:
        assert again(kind, **payload) == original(kind, **payload)


def test_a_recorded_page_that_was_ever_read_stays_readable(feeds):
    read = {"url": "a.example", "title": "A", "text": "Hello"}
    failed = [{"url": url, "error": "it did not answer"} for url in ("a.example", "b.example")]
    ask = feeds({"page": [*failed, read]}, web={"source": "recording", "run": "first"})
    assert [ask("page", url="a.example"), ask("page", url="b.example")] == [read, failed[1]]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"weather": {"source": "file"}}, "needs file"),
        ({"weather": {"file": "w.csv"}}, 'only with source = "file"'),
        ({"news": {"source": "live"}}, "needs urls"),
        ({"news": {"urls": ["feed.xml"]}}, "a whole address"),
        ({"weather": {"url": "http://a.example:x/"}}, "a whole address"),
        ({"weather": {"url": "http://a.example/?apikey=1"}}, "no password or key"),
        ({"news": {"urls": ["http://me:pass@a.example/"]}}, "no password or key"),
        ({"web": {"allow": ["a.example:8080"]}}, "without its port"),
        ({"web": {"allow": ["https://a.example/"]}}, "bare host name"),
        ({"news": {"source": "recording", "run": "game"}}, "recorded no news"),
    ],
)
def test_settings_that_cannot_work_say_why(feeds, settings, complaint):
    with pytest.raises(BadInput, match=complaint):
        feeds(**settings)
