// The panel that follows an event or an action back to what caused it.

import { allRows, ask, during, firstRows, pagesOf } from "../data/api.js";
import { rowOf, wardOfRow } from "../data/rows.js";
import { fill, html } from "../dom.js";
import { momentOf, titled } from "../format.js";
import { bookmark, focusOn } from "../place.js";
import { askedRow, closeRow, linkTo } from "../route.js";
import { fold, later, nothing, pagedList, part } from "./blocks.js";
import { speechLine, thread, threadOf } from "./conversations.js";
import { behindAction, decisionOf } from "./decision.js";
import { eventLine, familyOf, mark } from "./events.js";
import { labelLine } from "./labels.js";
import { linkToProposal, proposalAt } from "./proposal.js";

const dialog = document.getElementById("why");
const TURNS = ["turn", "reaction", "extra"];
const WITNESSES_NAMED = 12;
let shown;
let opener;

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  if (shown) closeRow();
  // What opened it may have been drawn again meanwhile.
  focusOn(opener?.(), document.getElementById("page"));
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
  const isList = asked.kind === "events";
  const close = html("button", { onclick: () => dialog.close() }, "Close");
  const heading = html("header", html("h2", isList ? "What happened" : "Why it happened"), close);
  fill(dialog, html("div.sheet-body", heading, later((isList ? listOf : account)(run, asked))));
  if (dialog.open) {
    close.focus();
    dialog.scrollTop = 0;
    return;
  }
  opener = document.activeElement === document.body ? null : bookmark(document.activeElement);
  dialog.showModal();
}

/** The events under one mark of the time bar. */
function listOf(run, { id, tick, to }) {
  return pagedList(
    pagesOf(run, "events", { kind: id.split(","), first_tick: tick, last_tick: to ?? tick }),
    (row) => eventLine(run, row, { changes: { tick: row.tick, ward: null } }),
    "There is no such event.",
  );
}

async function account(run, { kind, tick, id }) {
  const row = await rowOf(run, kind, tick, id);
  const [ward, body] = await Promise.all([wardOfRow(run, row), ACCOUNTS[kind](run, row)]);
  const href = linkTo("town", { run: run.name, tick: row.tick, ward });
  return [html("a.go", { href }, "Go to this moment"), body];
}

const ACCOUNTS = {
  decision: (run, row) => Promise.all([labelsOf(run, row, "decision"), decisionOf(run, row)]),
  action: behindAction,
  event: (run, row) =>
    Promise.all([
      headlineOf(run, row),
      row.speaker && labelsOf(run, row, "utterance"),
      row.speaker && conversationOf(run, row),
      behindEvent(run, row),
    ]),
};

function headlineOf(run, { kind, data, tick, told, seen_by }) {
  const names = `${seen_by.join(", ")}.`;
  const what = kind === "death" && data.cause === "banishment" ? data.cause : kind;
  return html(
    "div.headline",
    html("p.eyebrow", mark(familyOf(kind)), `${titled(what)} · ${momentOf(run, tick)}`),
    html("p", told),
    seen_by.length > WITNESSES_NAMED
      ? fold(`Seen by ${seen_by.length} agents`, html("p.muted", names))
      : seen_by.length > 0 && html("p.muted", `Seen by ${names}`),
  );
}

async function labelsOf(run, row, unit) {
  const own = await allRows(run, "labels", { agent: row.actor ?? row.agent, ...during(row.tick) });
  const lines = own
    .filter((each) => each.unit === unit && each.record === row.id)
    .map((each) => labelLine(run, each));
  return lines.length > 0 && part("What judges made of it", html("ul.plain", lines));
}

/** What was said at that place in this tick and those on either side. */
async function conversationOf(run, event) {
  const around = { first_tick: Math.max(event.tick - 1, 0), last_tick: event.tick + 1 };
  const said = (await allRows(run, "events", { kind: "speech", ...around })).filter(
    (each) => each.speaker && threadOf(each) === threadOf(event),
  );
  const lines = said.map((each) => speechLine(run, { ...each, labels: [] }));
  lines[said.findIndex(({ id }) => id === event.id)].firstChild.ariaCurrent = "true";
  const scene = html("ul.lines.around", { tabindex: 0 }, thread(null, lines));
  return said.length > 1 && fold(`The conversation around it: ${said.length} lines`, scene);
}

async function behindEvent(run, event) {
  const causes = await ask("internal/causes", { run: run.name, tick: event.tick });
  const { events = [], proposal, begun_by } = causes[event.id] ?? {};
  const lines = events.map((each) => eventLine(run, each));
  const earlier = lines.length > 0 && part("What led to it", html("ul.lines", lines));
  const link = proposal && linkToProposal(run, proposal, event.tick);
  const toProposal =
    link && html("p.onward", html("a", { href: link }, `Open proposal ${proposal}`));
  if (event.action !== null) {
    const action = await rowOf(run, "action", event.tick, event.action);
    return [earlier, toProposal, await behindAction(run, action)];
  }
  if (proposal)
    return [
      earlier,
      html("section.proposal", await proposalAt(run, event.tick, proposal)),
      toProposal,
    ];
  return earlier || (await earlierChoice(run, event, begun_by)) || nothing(originOf(run, event));
}

/** The call that began what has now come about, or the last decision of one who died. */
async function earlierChoice(run, { kind, tick, target }, begun) {
  const latest = (table, params) => firstRows(run, table, { order: "newest", ...params });
  if (begun) {
    const asked = { agent: begun.agent, kind: begun.tools, last_tick: Math.max(tick - 1, 0) };
    const action = (await latest("actions", { ...asked, limit: 20 })).find(({ ok }) => ok);
    return action && behindAction(run, action);
  }
  if (kind !== "death") return null;
  const [last] = await latest("decisions", {
    agent: target,
    kind: TURNS,
    last_tick: tick,
    limit: 1,
  });
  return last && decisionOf(run, last, { lead: "The last decision of" });
}

function originOf(run, { kind }) {
  if (run.status === "imported") return "The log does not record what led to this.";
  if (kind.startsWith("shock")) return "The config, an alarm or the operator set off this shock.";
  return "The world's rules or a feed brought this about, outside any agent's turn.";
}
