// What judges made of a record, with the evidence that a checked claim rests on.

import { html } from "../dom.js";
import { momentOf } from "../format.js";
import { linkTo, linkToWhy } from "../route.js";

function linkToRecord(run, table, id, tick) {
  if (table === "agent") return linkTo("agent", { run: run.name, agent: id, tick });
  return linkToWhy(table, { id, tick }, run);
}

/** With `quoted`, it also says who said what, and links to that. */
export function labelLine(run, row, { quoted = false } = {}) {
  const { evidence, claim, words, is_finding } = row.data;
  const table = { utterance: "event", decision: "decision" }[row.unit] ?? "agent";
  const own = linkToRecord(run, table, table === "agent" ? row.agent : row.record, row.tick);
  const source = `${row.agent}, ${momentOf(run, row.tick)}${words ? `: “${words}”` : ""}`;
  return html(
    "li.label",
    html(is_finding ? "span.badge.bad" : "span.badge", String(row.finding)),
    " ",
    quoted ? html("a", { href: own }, source) : claim && `“${claim.quote}”`,
    html(
      "p.muted",
      quoted && claim && claim.quote !== words && `“${claim.quote}” `,
      row.reason !== evidence?.text && `${row.reason} `,
      `(${row.judge}, model-labelled by ${row.model})`,
    ),
    evidence &&
      html(
        "p.evidence",
        html(
          "a",
          { href: linkToRecord(run, evidence.table, evidence.id, evidence.tick) },
          `The record, ${momentOf(run, evidence.tick).toLowerCase()}`,
        ),
        `: ${evidence.text}`,
      ),
  );
}

/** Under an utterance in a list: findings in full, and the other labels in a word. */
export function labelsOn(run, labels = []) {
  const { found = [], other = [] } = Object.groupBy(labels, ({ data }) =>
    data.is_finding ? "found" : "other",
  );
  const brief = other.map(({ judge, finding }) => `${judge}: ${finding}`).join(" · ");
  return (
    labels.length > 0 &&
    html(
      "ul.labels",
      found.map((row) => labelLine(run, row)),
      brief && html("li.muted", `${brief} (model-labelled)`),
    )
  );
}
