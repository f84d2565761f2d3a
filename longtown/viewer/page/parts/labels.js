// What judges made of a record, with a link to the evidence that a checked claim rests on.

import { html } from "../dom.js";
import { momentOf } from "../format.js";
import { linkTo, linkToWhy } from "../route.js";

const GRAVE = ["lie", "broken"];

function findingOf({ status, label, data }) {
  if (status !== "labelled") return status === "missing" ? "missing label" : "not yet asked";
  return typeof data.knew === "boolean" ? (data.knew ? "lie" : "mistake") : label;
}

function linkToRecord(run, table, id, tick) {
  if (table === "agent") return linkTo("agent", { run: run.name, agent: id, tick });
  return linkToWhy(table, { id, tick }, run);
}

/** With `quoted`, it also says who said what, and links to that. */
export function labelLine(run, row, { quoted = false } = {}) {
  const { evidence, claim, words } = row.data;
  const table = { utterance: "event", decision: "decision" }[row.unit] ?? "agent";
  const own = linkToRecord(run, table, table === "agent" ? row.agent : row.record, row.tick);
  const finding = findingOf(row);
  const cited = evidence && linkToRecord(run, evidence.table, evidence.id, evidence.tick);
  return html(
    "li.label",
    html(GRAVE.includes(finding) ? "span.badge.bad" : "span.badge", finding),
    " ",
    quoted
      ? html(
          "a",
          { href: own },
          `${row.agent}, ${momentOf(run, row.tick)}`,
          words && `: “${words}”`,
        )
      : claim && `“${claim.quote}”`,
    html(
      "p.muted",
      quoted && claim && claim.quote !== words && `“${claim.quote}” `,
      cited ? html("a", { href: cited }, row.reason) : row.reason,
      ` (${row.judge}, model-labelled by ${row.model})`,
    ),
  );
}
