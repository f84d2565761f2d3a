// The constitution at a moment, and each change that led to it.

import { allRows, stateAt } from "../../data/api.js";
import { html } from "../../dom.js";
import { momentOf } from "../../format.js";
import { card, nothing } from "../../parts/blocks.js";
import { linkHere } from "../../route.js";

export async function constitution({ run, tick }) {
  const [founding, changes] = await Promise.all([
    stateAt(run, 0, { kind: ["article"], ward: 1 }),
    allRows(run, "entities", { kind: ["article", "rule", "ban"], first_tick: 1, last_tick: tick }),
  ]);
  const articles = new Map(founding.article.map(({ id, text }) => [id, { text }]));
  const rules = new Map();
  const history = changes.map((change) => {
    const [before, after] = apply(change, articles, rules, run);
    const verb = !after ? "repealed" : before ? "changed" : "added";
    const subject = {
      article: `Article ${change.id}`,
      rule: `The rule ${change.id}`,
      ban: "A ban",
    }[change.kind];
    return html(
      "li",
      html(
        "p.eyebrow",
        html("a", { href: linkHere({ tick: change.tick, day: null }) }, momentOf(run, change.tick)),
        ` · ${subject} ${verb}`,
      ),
      before && html("del", before),
      after && html("ins", after),
    );
  });
  const article = ([id, { text, since }]) =>
    html(
      "li",
      html("b", id),
      html("p", text, since && html("span.badge", `since ${momentOf(run, since).toLowerCase()}`)),
    );
  const inOrder = [...articles].sort(([a], [b]) => a - b);
  return html(
    "div.columns.wide-first",
    html(
      "article.card.charter",
      html("h2.large", "The Constitution"),
      inOrder.length ? html("ol", inOrder.map(article)) : nothing("There are no articles."),
    ),
    card(
      "Changes to articles, rules and bans",
      history.length
        ? html("ul.changes", history.reverse())
        : nothing("Nothing has changed by this moment."),
    ),
  );
}

/** Returns the wording before and after. */
function apply({ kind, id, data, tick }, articles, rules, run) {
  if (kind === "ban")
    return data ? [null, `Nobody may use ${id}.`] : [`Nobody may use ${id}.`, null];
  if (kind === "rule") {
    const before = rules.get(id) ?? run.settings[`rules.${id}`];
    rules.set(id, data?.value_json);
    return [before, data?.value_json];
  }
  const before = articles.get(id)?.text;
  if (data) articles.set(id, { text: data.text, since: tick });
  else articles.delete(id);
  return [before, data?.text];
}
