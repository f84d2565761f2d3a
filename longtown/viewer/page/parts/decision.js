// One decision in full: its reason, what it did and saw, and the exact prompt and reply.

import { allRows, during, firstRows, stateAt } from "../data/api.js";
import { rowOf } from "../data/rows.js";
import { html } from "../dom.js";
import { asText, count, dollars, momentOf, titled } from "../format.js";
import { linkToWhy } from "../route.js";
import { facts, fold, later, nothing, part } from "./blocks.js";
import { nameplate } from "./figure.js";
import { exchangeOf, situationIn } from "./prompt.js";

export async function behindAction(run, action) {
  if (action.decision === null) {
    return [
      part(`What ${action.agent} did`, deeds([action])),
      nothing("The log records no decision for this action."),
    ];
  }
  return decisionOf(run, await rowOf(run, "decision", action.tick, action.decision), { action });
}

export async function decisionOf(run, decision, { action, lead = "A decision of" } = {}) {
  const { agent, tick, id, purpose, step, news_from, news_to } = decision;
  const own = { agent, ...during(tick) };
  const neighbour = (bounds) => firstRows(run, "decisions", { agent, limit: 1, ...bounds });
  const [actions, asked, news, { cast }] = await Promise.all([
    allRows(run, "actions", own),
    allRows(run, "model_calls", { ...own, kind: purpose }),
    news_to > news_from
      ? allRows(run, "memories", { agent, first_id: news_from, last_id: news_to - 1 })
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
      calls.length ? calls.map(exchangeOf) : withoutPrompt(decision),
    ),
    later(steps),
  ];
}

function costOf(calls) {
  if (!calls.length) return "No model call";
  const paid = calls.filter((call) => !call.reused);
  if (!paid.length) return "Nothing: reused from the parent run";
  if (paid.some((call) => call.cost_usd === null)) return "No known price";
  return dollars(paid.reduce((sum, call) => sum + call.cost_usd, 0));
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
