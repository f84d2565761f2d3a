// The front page: every study and run in the database.

import { ask, everyRow } from "../data/api.js";
import { html } from "../dom.js";
import { card, notice } from "../parts/blocks.js";
import { runTable } from "../parts/runs.js";
import { change, linkHere, linkTo } from "../route.js";
import { count } from "../words.js";

const PAGE = 50;

export async function prepare({ params }) {
  const [page, studies] = await Promise.all([
    ask("runs", { text: params.text, after: params.after, limit: PAGE }),
    everyRow((after) => ask("studies", { after, limit: 1000 })),
  ]);
  return { page, studies };
}

export const version = ({ page, studies }) => [page, studies];

export function render({ params, page, studies }, kept) {
  if (!page.total && !params.text) {
    return notice(
      "No runs yet",
      `There is nothing in ${page.database}. Start a town with \`longtown run\`, and it will appear here as it goes.`,
    );
  }
  const oninput = (event) => change({ text: event.target.value, after: null });
  kept.filter ??= html("input", {
    type: "search",
    value: params.text,
    placeholder: "Filter by name",
    "aria-label": "Filter runs by name",
    oninput,
    "data-key": "filter",
  });
  kept.top ??= html("div");
  kept.list ??= html("div");
  kept.node ??= html(
    "div.page",
    kept.top,
    html("section.card", html("header.row", html("h2", "Runs"), kept.filter), kept.list),
  );
  const study = ({ name, runs }) =>
    html(
      "li",
      html(
        "a.tile",
        { href: linkTo("study", { name }) },
        html("b", name),
        html("span", count(runs, "run")),
      ),
    );
  const start = Number(params.after ?? 0);
  kept.top.replaceChildren(
    html(
      "header.title",
      html("h1", "Runs and studies"),
      html("p", `${count(page.total, "run")} in ${page.database}`),
    ),
    studies.length ? card("Studies", html("ul.tiles", studies.map(study))) : "",
  );
  kept.list.replaceChildren(
    page.rows.length ? runTable(page.rows) : html("p.nothing", "No run has such a name."),
    html(
      "nav.steps",
      start > 0
        ? html("a", { href: linkHere({ after: Math.max(start - PAGE, 0) }) }, "← Newer")
        : html("span"),
      page.next && html("a", { href: linkHere({ after: page.next }) }, "Older →"),
    ),
  );
  return kept.node;
}
