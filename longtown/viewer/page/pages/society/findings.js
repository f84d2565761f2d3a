// What judges have found: lies, broken promises, and each judge's first label.

import { pagesOf } from "../../data/api.js";
import { html } from "../../dom.js";
import { card, pagedList } from "../../parts/blocks.js";
import { labelLine } from "../../parts/labels.js";

export async function findings({ run, tick }) {
  const list = await pagedList(
    pagesOf(run, "labels", { kind: "finding", last_tick: tick, order: "newest", limit: 50 }),
    (row) => labelLine(run, row, { quoted: true }),
    "No finding is stored up to here, perhaps because no judge has read it. `longtown judge RUN --judge claims` looks for lies.",
    html("ul.plain"),
  );
  return card("Model-labelled findings", list);
}
