// The constitution at a moment, and each change that led to it.

import { askOnce } from "../../data/api.js";
import { html } from "../../dom.js";
import { momentOf } from "../../format.js";
import { absent, card, shortList } from "../../parts/blocks.js";
import { linkHere, linkToWhy } from "../../route.js";

export async function constitution({ run, tick }) {
  const { articles, changes } = await askOnce(run, "internal/constitution");
  const inForce = articles.filter((each) => each.tick <= tick && tick < (each.until ?? Infinity));
  const made = changes.filter((each) => each.tick <= tick).reverse();
  const article = ({ id, text, tick: since }) =>
    html(
      "li",
      html("b", id),
      html(
        "p",
        html("span", text),
        since > 0 && html("span.badge", `since ${momentOf(run, since).toLowerCase()}`),
      ),
    );
  const change = ({ tick: when, title, before, after, causes }) =>
    html(
      "li",
      html(
        "p.eyebrow",
        html("a", { href: linkHere({ tick: when, day: null }) }, momentOf(run, when)),
        ` · ${title}`,
      ),
      before && html("del", before),
      after && html("ins", after),
      causes.map((event) => html("a.cause", { href: linkToWhy("event", event) }, event.told)),
    );
  return html(
    "div.columns.wide-first",
    html(
      "article.card.charter",
      html("h2.large", "The Constitution"),
      inForce.length ? html("ol", inForce.map(article)) : absent(run, "There are no articles."),
    ),
    card(
      "Changes to articles, rules and bans",
      made.length
        ? await shortList("changes", made, 50, change, { list: html("ul.changes") })
        : absent(run, "Nothing has changed by this moment."),
    ),
  );
}
