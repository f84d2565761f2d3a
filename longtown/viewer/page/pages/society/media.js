// The newspaper, the billboard, the blogs and the gallery, as they were at a moment.

import { pagesOf, stateAt } from "../../data/api.js";
import { html } from "../../dom.js";
import { count, inWard } from "../../format.js";
import {
  absent,
  card,
  later,
  lazyFold,
  pagedList,
  shortList,
  wardMenu,
  wardOf,
} from "../../parts/blocks.js";
import { eventLine } from "../../parts/events.js";
import { nameplate } from "../../parts/figure.js";
import { fileCard } from "../../parts/picture.js";

const newestFirst = (rows) => rows.toSorted((a, b) => b.id - a.id);

export async function media({ run, tick, params }) {
  const ward = wardOf(params);
  const latest = (kind, limit) =>
    pagesOf(run, "events", { kind, last_tick: tick, order: "newest", limit });
  const [{ cast, notice, blog, file, wards }, papers] = await Promise.all([
    stateAt(run, tick, { kind: ["notice", "blog", "file"], ward }),
    pagedList(
      latest("newspaper", 1),
      edition,
      "No newspaper is recorded. A town prints one as each day ends.",
      html("div"),
    ),
  ]);
  const by = (author) => (author ? nameplate(run, cast, author) : "Unsigned");
  const post = ({ title, author, text, comments, readers }) =>
    html(
      "article.post",
      html("h3", String(title)),
      html("p.muted", by(author), ` · ${count(readers.length, "reader")}`),
      html("p.written", String(text)),
      comments.length > 0 &&
        html(
          "ul.plain.muted",
          comments.map((comment) => html("li", String(comment))),
        ),
    );
  const pinned = ({ author, text }) => html("li", html("p", String(text)), by(author));
  const pictures = file.filter((each) => each.picture);
  const archive = lazyFold("posts", "Every post so far, with those taken down", () =>
    later(pagedList(latest("post", 30), (event) => eventLine(run, event), "There are none.")),
  );
  const framed = (each) => fileCard(each, by(each.owner));
  return [
    wards > 1 && html("div.controls", wardMenu(wards, ward)),
    html(
      "div.pair",
      html(
        "div",
        html("section.card", papers),
        card(
          "Billboard",
          notice.length
            ? html("ul.notices", newestFirst(notice).map(pinned))
            : absent(run, `The billboard${inWard(wards)} is bare.`),
        ),
        pictures.length > 0 &&
          card(
            "Pictures",
            await shortList("pictures", pictures, 24, framed, { list: html("div.files") }),
          ),
      ),
      card(
        "Blogs",
        blog.length
          ? html("div.posts", { tabindex: 0, "data-scrolls": "posts" }, newestFirst(blog).map(post))
          : absent(run, `No blog post is up${inWard(wards)} at this moment.`),
        archive,
      ),
    ),
  ];
}

function edition({ day, text, data }) {
  const stories = (data.stories ?? []).map(String);
  const [lead = text, ...others] = stories;
  const [, masthead = "The newspaper"] = text.match(/^(.*?), day \d+\./) ?? [];
  const rest =
    stories.length > 0 && text.slice(text.indexOf(stories.at(-1)) + stories.at(-1).length);
  return html(
    "article.paper",
    html("h2", masthead),
    html("p.dateline", `Day ${day}`),
    html("p.lead", lead),
    html(
      "div.stories",
      others.map((story) => html("p", story)),
      rest && html("p.muted", rest),
    ),
  );
}
