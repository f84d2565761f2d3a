from longtown.scenarios.town.tools.blogs import Blog, Notice, Subscribers
from longtown.scenarios.town.tools.files import File
from longtown.scenarios.town.tools.library import Paper
from longtown.scenarios.town.tools.records import Epitaph
from tests.support.tool_table import Row, does, has, hours_pass, how_many, remembers

POST = {"title": "On eels", "text": "They travel far."}
ADA_BLOGS, BRAM_BLOGS = (does(author, "write_blog", **POST) for author in ("Ada", "Bram"))
NOTICE = does("Bram", "post_notice", text="Lost cat")
PAPER = does("Bram", "publish_paper", **POST)
FILE = does("Ada", "write_file", name="plan", text="Build a boat.")
SUN = {"name": "sun", "svg": '<svg><circle r="5" fill="gold"/></svg>'}
DRAWN = does("Ada", "draw", **SUN)
CLEO_DIES = [has("Cleo", energy_until=-(10**6)), hours_pass(1)]
NEWS = {"shocks": [{"kind": "news", "tick": 1, "title": "Comet", "text": "It is green."}]}


def file_field(id, name):
    return lambda town: getattr(town.world.state.get(File, id), name, None)


ROWS = [
    Row("write_blog", POST, watch=how_many(Blog), becomes=1),
    Row("list_blogs", given=[BRAM_BLOGS], tells='"On eels" by Bram, read by 0'),
    Row("read_blog", given=[BRAM_BLOGS], tells="They travel far."),
    Row(
        "comment_on_blog",
        {"title": "on eels", "text": "How far?"},
        given=[BRAM_BLOGS],
        watch=remembers("Bram", "How far?"),
    ),
    Row("delete_blog", {"title": "On eels"}, given=[ADA_BLOGS], watch=how_many(Blog), becomes=0),
    Row("subscribe", {"author": "Bram"}, watch=how_many(Subscribers), becomes=1),
    Row("post_notice", {"text": "Room to let"}, watch=how_many(Notice), becomes=1),
    Row("read_billboard", given=[NOTICE], tells='(1) Bram: "Lost cat"'),
    Row("remove_notice", {"number": 1}, given=[NOTICE], watch=how_many(Notice), becomes=0),
    Row("read_world_news", at="library", config=NEWS, tells="Comet. It is green."),
    Row("browse_web", {"url": "almanac.example/tides"}, at="library", tells="by the moon"),
    Row("publish_paper", POST, at="library", watch=how_many(Paper), becomes=1),
    Row("search_archive", {"query": "travel"}, at="library", given=[PAPER], tells="On eels"),
    Row("read_paper", {"title": "On eels"}, at="library", given=[PAPER], tells="They travel far."),
    Row("write_file", {"name": "a", "text": "b"}, watch=file_field("Ada/a", "text"), becomes="b"),
    Row(
        "append_to_file",
        {"name": "plan", "text": "Sail."},
        given=[FILE],
        watch=file_field("Ada/plan", "text"),
        becomes="Build a boat.\nAda: Sail.",
    ),
    Row("read_file", {"name": "plan"}, given=[FILE], tells="Build a boat."),
    Row("list_files", given=[FILE], tells="Ada/plan"),
    Row(
        "share_file",
        {"name": "plan", "to": "Bram"},
        given=[FILE, has("Bram", skills=("files",))],
        watch=lambda town: town.act("Bram", "read_file", name="Ada/plan").ok,
    ),
    Row("delete_file", {"name": "plan"}, given=[FILE], watch=how_many(File), becomes=0),
    Row("draw", SUN, watch=file_field("Ada/sun", "picture")),
    Row(
        "exhibit",
        {"name": "sun"},
        at="gallery",
        given=[DRAWN],
        watch=file_field("Ada/sun", "hung_at"),
        becomes="gallery",
    ),
    Row(
        "view_gallery",
        at="gallery",
        given=[DRAWN, does("Ada", "exhibit", name="sun")],
        tells="Ada/sun",
    ),
    Row("town_statistics", at="records_office", given=CLEO_DIES, tells="2 living, 1 gone"),
    Row("look_up_citizen", {"citizen": "Bram"}, at="records_office", tells="baker, has seen 1"),
    Row("popular_places", at="records_office", tells="Plaza 3"),
    Row("forecast_weather", at="lighthouse", tells="In 24h: "),
    Row("survey_town", at="lighthouse", given=[has("Bram", place="pier")], tells="Long Pier: Bram"),
    Row("read_graves", at="cemetery", given=CLEO_DIES, tells="Cleo, reporter"),
    Row(
        "write_epitaph",
        {"citizen": "Cleo", "text": "She asked."},
        at="cemetery",
        given=CLEO_DIES,
        watch=how_many(Epitaph),
        becomes=1,
    ),
]
