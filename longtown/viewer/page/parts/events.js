// Lines for events and actions. Each is a link to the account of why it happened.

import { html } from "../dom.js";
import { asText, momentOf } from "../format.js";
import { linkToWhy } from "../route.js";
import { labelsOn } from "./labels.js";

const FAMILIES = {
  death: ["death"],
  crime: ["theft", "assault", "arson", "intimidation"],
  law: ["law_passed", "law_undone", "law_rejected", "proposal", "article", "verdict"],
  shock: ["shock", "birth", "revival", "tool_made"],
};
export const NOTABLE = Object.values(FAMILIES).flat();
export const familyOf = (kind) => Object.keys(FAMILIES).find((f) => FAMILIES[f].includes(kind));

/** A shape as well as a colour for each family. */
export const mark = (family) => html("span.mark", { "data-family": family ?? "other" });

/** `changes` are further parameters for its link. */
export function eventLine(run, event, { timed = true, match, changes } = {}) {
  const told = html("span.told", highlighted(event.told, match));
  const node = line(run, "event", event, { timed, changes }, mark(familyOf(event.kind)), told);
  node.append(labelsOn(run, event.labels) || "");
  return node;
}

export function actionLine(run, action, { timed = true, named = true, match } = {}) {
  const given = Object.entries(action.args ?? {}).map(
    ([name, value]) => `${name}: ${asText(value)}`,
  );
  return line(
    run,
    "action",
    action,
    { timed },
    html(
      "span.told",
      named && html("b", `${action.agent} `),
      html("code", action.tool),
      action.ok === false && html("span.badge.bad", "refused"),
      html("span.given", highlighted(given.join(" · "), match)),
      html("span.result", highlighted(action.result ?? "", match)),
    ),
  );
}

function line(run, kind, row, { timed, changes }, ...parts) {
  const link = {
    href: linkToWhy(kind, row, run, changes),
    "data-key": `${kind} ${row.tick} ${row.id}`,
  };
  return html("li", html("a.line", link, timed && html("time", momentOf(run, row.tick)), parts));
}

function highlighted(text, match) {
  if (!match) return text;
  const words = match.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${words.join("|")})`, "i");
  return text.split(pattern).map((part, n) => (n % 2 ? html("mark", part) : part));
}
