// The front page: every study and run in the database.

import { ask, everyRow } from "../data/api.js";
import { html } from "../dom.js";
import { count } from "../format.js";
import { card, notice } from "../parts/blocks.js";
import { runTable } from "../parts/runs.js";
import { change, linkHere, linkTo } from "../route.js";

const PAGE = 50;

export async function prepare({ params }) {
  const [page, studies, { label }] = await Promise.all([
    ask("api/runs", { text: params.text, after: params.after, limit: PAGE }),
    everyRow((after) => ask("api/studies", { after, limit: 1000 })),
    ask("internal/database"),
  ]);
  return { page, studies, database: label };
}

export const version = ({ page, studies }) => [page, studies];

export function render({ params, page, studies, database }, kept) {
  if (!page.total && !params.text) {
    const flag = database === "longtown.db" ? "" : ` --db ${database}`;
    return notice(
      "No runs yet",
      `There is nothing in ${database}. Start a town with \`longtown run${flag}\`, and it will appear here as it goes.`,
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
        { href: linkTo("study", { study: name }) },
        html("b", name),
        html("span", count(runs, "run")),
      ),
    );
  const start = Number(params.after ?? 0);
  kept.top.replaceChildren(
    html(
      "header.title",
      html("h1", "Runs and studies"),
      html("p", `${count(page.total, params.text ? "matching run" : "run")} in ${database}`),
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
