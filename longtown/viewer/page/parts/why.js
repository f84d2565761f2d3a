// The panel that follows an event or an action back to the decision behind it.

import { allRows, during, firstRows, stateAt } from "../data/api.js";
import { fill, html } from "../dom.js";
import { asText, count, dollars, momentOf, titled } from "../format.js";
import { askedRow, change, linkTo, linkToWhy, NO_ROW, route } from "../route.js";
import { facts, fold, later, nothing } from "./blocks.js";
import { familyOf, mark, wordingOf } from "./events.js";
import { nameplate } from "./figure.js";
import { labelLine } from "./labels.js";
import { exchangeOf, situationIn } from "./prompt.js";

const dialog = document.getElementById("why");
const TURNS = ["turn", "reaction", "extra"];
const part = (title, ...body) => html("section", html("h3", title), body);
let shown;

dialog.addEventListener("close", () => {
  if (askedRow() && !dialog.open)
    change({ ...NO_ROW, ...(route.page === "compare" && { run: null }) });
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

export function showWhy(run) {
  const asked = run && askedRow();
  const key = asked && JSON.stringify([run.uid, asked]);
  if (key === shown) return;
  shown = key;
  if (!asked) {
    dialog.close();
    return;
  }
  const close = html("button", { onclick: () => dialog.close() }, "Close");
  const heading = html("header", html("h2", "Why it happened"), close);
  fill(dialog, html("div.sheet-body", heading, later(account(run, asked))));
  if (dialog.open) close.focus();
  else dialog.showModal();
}

async function rowOf(run, kind, tick, id) {
  const when = tick === undefined ? {} : during(Number(tick));
  const [row] = await firstRows(run, `${kind}s`, { ...when, first_id: id, last_id: id, limit: 1 });
  if (!row) throw new Error(`This run has no ${kind} ${id}${tick ? ` in tick ${tick}` : ""}.`);
  return row;
}

async function account(run, { kind, tick, id }) {
  const row = await rowOf(run, kind, tick, id);
  if (kind === "decision")
    return [await labelsOf(run, row, "decision"), await decisionOf(run, row)];
  if (kind === "action") return behindAction(run, row);
  const headline = html(
    "div.headline",
    html("p.eyebrow", mark(familyOf(row.kind)), `${titled(row.kind)} · ${momentOf(run, row.tick)}`),
    html("p", wordingOf(row)),
    row.seen_by.length > 0 && html("p.muted", `Seen by ${listed(row.seen_by)}.`),
  );
  const labels = row.kind === "speech" && (await labelsOf(run, row, "utterance"));
  return [headline, labels, await behindEvent(run, row)];
}

async function labelsOf(run, row, unit) {
  const own = await allRows(run, "labels", { agent: row.actor ?? row.agent, ...during(row.tick) });
  const lines = own
    .filter((each) => each.unit === unit && each.record === row.id)
    .map((each) => labelLine(run, each));
  return lines.length > 0 && part("What judges made of it", html("ul.plain", lines));
}

const listed = (ids) =>
  ids.slice(0, 12).join(", ") + (ids.length > 12 ? ` and ${ids.length - 12} more` : "");

async function behindEvent(run, event) {
  if (event.action !== null)
    return behindAction(run, await rowOf(run, "action", event.tick, event.action));
  if (event.kind === "death") {
    const latest = {
      agent: event.target,
      kind: TURNS,
      last_tick: event.tick,
      order: "newest",
      limit: 1,
    };
    const [last] = await firstRows(run, "decisions", latest);
    return last
      ? decisionOf(run, last, { lead: "The last decision of" })
      : nothing("No decision of theirs is recorded.");
  }
  if (event.data.proposal) {
    const params = {
      run: run.name,
      tab: "proposals",
      proposal: event.data.proposal,
      tick: event.tick,
    };
    return html(
      "p",
      html("a", { href: linkTo("society", params) }, "See the proposal's debate and votes"),
    );
  }
  return nothing(
    "No recorded decision lies behind this: it came from the world's rules, a feed, a shock or an imported log.",
  );
}

async function behindAction(run, action) {
  if (action.decision === null) {
    return [
      part(`What ${action.agent} did`, deeds([action])),
      nothing("The log records no decision for this action."),
    ];
  }
  return decisionOf(run, await rowOf(run, "decision", action.tick, action.decision), { action });
}

async function decisionOf(run, decision, { action, lead = "A decision of" } = {}) {
  const { agent, tick, id, purpose, step, news_from, news_to } = decision;
  const own = { agent, ...during(tick) };
  const neighbour = (bounds) => firstRows(run, "decisions", { agent, limit: 1, ...bounds });
  const [actions, asked, news, { cast }] = await Promise.all([
    allRows(run, "actions", own),
    allRows(run, "model_calls", { ...own, kind: purpose }),
    news_to > news_from
      ? firstRows(run, "memories", { agent, first_id: news_from, last_id: news_to - 1 })
      : [],
    stateAt(run, tick, { agent }),
  ]);
  const calls = asked.filter((call) => call.step === step);
  const done = actions.filter((each) => each.decision === id);
  const steps = Promise.all([
    id > 0 ? neighbour({ last_tick: tick, last_id: id - 1, order: "newest" }) : [],
    neighbour({ first_tick: tick, first_id: id + 1 }),
  ]).then(([[before], [after]]) => {
    const link = (row, text) =>
      row ? html("a", { href: linkToWhy("decision", row) }, text) : html("span");
    return html("nav.steps", link(before, "← Decision before"), link(after, "Decision after →"));
  });
  const isReflection = purpose === "reflection";
  return [
    html("h3.whose", `${lead} `, nameplate(run, cast, agent, { tick, day: null })),
    facts([
      ["When", momentOf(run, tick)],
      ["Occasion", isReflection ? "Reflection" : `${titled(purpose)}, step ${step + 1}`],
      ["Model", decision.model],
      ["Cost", costOf(calls)],
    ]),
    decision.troubles &&
      html("p.problem", `Trouble with the reply: ${decision.troubles.join(", ")}.`),
    part(
      "The reason it gave",
      decision.reason ? html("blockquote", decision.reason) : nothing("It gave none."),
    ),
    !isReflection &&
      part("What it did", done.length ? deeds(done, action) : nothing("It called no tool.")),
    part("What it saw", situationOf(decision, calls), newsOf(news, step)),
    !isReflection && part("The tools on offer", offerOf(decision.tools, done)),
    part(
      "The exact prompt and reply",
      calls.length ? calls.map((call) => exchangeOf(call, calls.length)) : withoutPrompt(decision),
    ),
    later(steps),
  ];
}

function costOf(calls) {
  if (!calls.length) return "No model call";
  if (calls.every((call) => call.reused)) return "Nothing: reused from the parent run";
  if (calls.some((call) => call.cost_usd === null)) return "No known price";
  return dollars(calls.reduce((sum, call) => sum + call.cost_usd, 0));
}

const withoutPrompt = ({ model }) =>
  nothing(
    model.startsWith("scripted/")
      ? "Scripted agents follow rules and get no prompt. Run with `--model mock` to see what a model would be sent."
      : "No model was asked: the decision was made by an agent's own code, set by a shock, or imported.",
  );

function deeds(actions, chosen) {
  const deed = (action) =>
    html(
      "li",
      { "aria-current": action.id === chosen?.id && actions.length > 1 && "true" },
      html(
        "code",
        `${action.tool}(${Object.entries(action.args ?? {})
          .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
          .join(", ")})`,
      ),
      action.ok === false && html("span.badge.bad", "refused"),
      html("p", [action.result]),
    );
  return html("ol.deeds", actions.map(deed));
}

function situationOf({ saw }, calls) {
  if (!saw) return calls.length > 0 && html("pre.text", situationIn(calls.at(-1)));
  const isEmpty = (value) =>
    value === "" || value === null || (typeof value === "object" && !Object.keys(value).length);
  const isPlain = (value) => [value].flat().every((each) => typeof each !== "object");
  const given = Object.entries(saw).filter(([, value]) => !isEmpty(value));
  const plain = given.filter(([, value]) => isPlain(value) && value !== false);
  return [
    html(
      "div.compact",
      facts(
        plain.map(([name, value]) => [
          titled(name),
          value === true ? "yes" : [value].flat().map(asText).join(", "),
        ]),
      ),
    ),
    fold("The whole observation", html("pre", JSON.stringify(saw, null, 2))),
  ];
}

function newsOf(memories, step) {
  const news = memories.filter((memory) => !step || memory.kind !== "deed");
  const list = html(
    "ul.plain",
    news.map((memory) => html("li", memory.text)),
  );
  return (
    news.length > 0 && fold(`New since its last decision: ${count(news.length, "item")}`, list)
  );
}

function offerOf(tools, done) {
  const used = new Set(done.map((action) => action.tool));
  const chip = (tool) => html(used.has(tool) ? "li.used" : "li", html("code", tool));
  return tools.length ? html("ul.chips", tools.map(chip)) : nothing("None are recorded.");
}
