// Lines for events and actions. Each is a link to the account of why it happened.

import { html } from "../dom.js";
import { asText, count, momentOf } from "../format.js";
import { linkToWhy } from "../route.js";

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

/** An event's text is worded for its witness, and the reader here is nobody's "you". */
export function wordingOf(event) {
  if (event.kind === "payment") {
    const { payer, payee, amount, reason } = event.data;
    const [sum, why] = [count(amount, "credit"), reason ? ` (${reason})` : ""];
    if (payer && reason === "theft") return `${payer} lost ${sum} to ${payee}${why}.`;
    if (payer) return `${payer} paid ${sum}${payee ? ` to ${payee}` : ""}${why}.`;
    if (payee) return `${payee} received ${sum}${why}.`;
  }
  if (event.target && /^Your? /.test(event.text)) return `To ${event.target}: ${event.text}`;
  const isAddressed = event.kind === "speech" && event.target;
  return isAddressed
    ? event.text.replace(/^([^"]*) to you:/, (_, lead) => `${lead} to ${event.target}:`)
    : event.text;
}

export function eventLine(run, event, { timed = true, match } = {}) {
  return line(
    run,
    "event",
    event,
    timed,
    mark(familyOf(event.kind)),
    html("span.told", highlighted(wordingOf(event), match)),
  );
}

export function actionLine(run, action, { timed = true, named = true, match } = {}) {
  const given = Object.entries(action.args ?? {}).map(
    ([name, value]) => `${name}: ${asText(value)}`,
  );
  return line(
    run,
    "action",
    action,
    timed,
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

function line(run, kind, row, timed, ...parts) {
  const link = { href: linkToWhy(kind, row, run), "data-key": `${kind} ${row.tick} ${row.id}` };
  return html("li", html("a.line", link, timed && html("time", momentOf(run, row.tick)), parts));
}

function highlighted(text, match) {
  if (!match) return text;
  const pattern = new RegExp(`(${match.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return text.split(pattern).map((part, n) => (n % 2 ? html("mark", part) : part));
}

/** The latest events under a heading for each tick. */
export function feedOf(run, events) {
  return [...Map.groupBy(events, (event) => event.tick)].map(([tick, during]) => [
    html("h3", momentOf(run, tick)),
    html(
      "ul.lines",
      during.map((event) => eventLine(run, event, { timed: false })),
    ),
  ]);
}
