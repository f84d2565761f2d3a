// Two runs side by side, from the tick at which they part.

import { allRows, ask, during, everyRow } from "../data/api.js";
import { fill, html } from "../dom.js";
import { count, dayOf, dollars, inWard, momentOf, number, titled } from "../format.js";
import { frameAt, isInWard } from "../map/frame.js";
import { Scene } from "../map/scene.js";
import { card, later, lazyFold, menu, nothing, table, wardMenu, wardOf } from "../parts/blocks.js";
import { metricCard, metricsIn } from "../parts/chart.js";
import { actionLine, eventLine, familyOf } from "../parts/events.js";
import { legend } from "../parts/figure.js";
import { aliveIn, playedBy } from "../parts/runs.js";
import { pace } from "../parts/timebar.js";
import { change, linkHere, linkTo, NO_ROW, route } from "../route.js";

const DIFFERENCES_UNFOLDED = 100;
// Another pair opens where it parts, not at a moment of the pair before.
const ANOTHER_PAIR = { ...NO_ROW, run: null, tick: null, day: null, ward: null };
let opened;

export async function prepare({ params, runNamed }) {
  if (!params.a || !params.b) return { run: params.a && (await runNamed(params.a)) };
  const [a, b, { tick: parting, settings }] = await Promise.all([
    runNamed(params.a),
    runNamed(params.b),
    ask("internal/parting", { a: params.a, b: params.b }),
  ]);
  const pair = `${a.uid} ${b.uid}`;
  if (pair !== opened && parting !== null && !params.tick && !params.day) {
    route.params.tick = String(Math.max(parting, 1));
    queueMicrotask(() => change({}));
  }
  opened = pair;
  const live = [a, b].some((run) => run.status === "running");
  return {
    run: a,
    a,
    b,
    parting,
    settings,
    live,
    firstTick: parting ?? 0,
    lastTick: Math.max(a.tick, b.tick),
  };
}

export const isTimed = ({ b }) => Boolean(b);

export const version = ({ a, b, parting, settings }) => b && [a, b, parting, settings];

export async function render(context, kept) {
  const { params, a, b, tick, isCurrent } = context;
  kept.names ??= everyRow((after) => ask("api/runs", { after, limit: 1000 }));
  const options = [["", "Choose a run"], ...(await kept.names).map((run) => [run.name, run.name])];
  const menus = () => [
    menu("Run A", "a", options, params.a, ANOTHER_PAIR),
    menu("Run B", "b", options, params.b, ANOTHER_PAIR),
  ];
  if (!b) {
    const hint =
      options.length > 2
        ? "Choose two runs. A fork and its parent open where they part."
        : "There is no second run. `longtown fork RUN --day 1 --seed 1` makes one.";
    return html(
      "div.page",
      html("header.title", html("h1", "Compare")),
      html("div.controls", menus()),
      nothing(hint),
    );
  }
  const ward = wardOf(params);
  const sides = await Promise.all([a, b].map((run) => sideAt(run, tick, ward)));
  if (!kept.node) {
    kept.sides = [a, b].map(() => ({
      scene: new Scene({ closeOnPhones: false }),
      top: html("header.row"),
      body: html("div"),
    }));
    kept.lead = html("p");
    [kept.wards, kept.totals, kept.charts] = ["div", "div.pair", "div"].map((each) => html(each));
    kept.node = html(
      "div.page.wide",
      html(
        "header.title.row",
        html("div", html("h1", "Compare"), kept.lead),
        html("div.controls", menus(), kept.wards),
      ),
      html(
        "div.pair",
        kept.sides.map(({ top, scene, body }) => html("section.card.side", top, scene.node, body)),
      ),
      html("div", kept.totals, kept.charts),
    );
  }
  if (!isCurrent()) return kept.node;
  fill(kept.lead, partingOf(context));
  if (ward !== kept.ward) fill(kept.wards, wardMenu(sides[0].wards, ward));
  kept.ward = ward;
  for (const [n, side] of sides.entries()) showSide(kept.sides[n], side, sides[1 - n], tick);
  fill(kept.totals, totalsOf(context));
  const days = [a, b].map((run) => `${dayOf(run, run.tick - 1)} ${run.status}`).join();
  if (days !== kept.days) fill(kept.charts, later(chartsOf([a.name, b.name])));
  kept.days = days;
  return kept.node;
}

async function sideAt(run, tick, ward) {
  const frame = await frameAt(run, Math.min(tick, run.tick), ward);
  const agent = frame.wards > 1 ? [...frame.cast.keys()] : null;
  const actions = await allRows(run, "actions", { ...during(tick), agent });
  const happened = frame.events.filter((event) => event.tick === tick && isInWard(frame, event));
  return { ...frame, actions, happened: happened.reverse() };
}

/** What happened twice here and once there is left once. */
function unmatched(rows, others, fields) {
  const signature = (row) => JSON.stringify(fields.map((field) => row[field]));
  const left = Map.groupBy(others, signature);
  return rows.filter((row) => !left.get(signature(row))?.pop());
}

function showSide({ scene, top, body }, side, other, tick) {
  const { run, wards } = side;
  const own = unmatched(side.actions, other.actions, ["agent", "tool", "args", "result"]);
  const events = unmatched(side.happened, other.happened, ["kind", "actor", "target", "told"]);
  // An action's line stands for the ordinary events that it caused.
  const listed = new Set(own.map((action) => action.id));
  const rows = [
    ...events.filter((event) => familyOf(event.kind)),
    ...own,
    ...events.filter((event) => !familyOf(event.kind) && !listed.has(event.action)),
  ];
  const line = (row) => ("tool" in row ? actionLine : eventLine)(run, row, { timed: false });
  const rest = rows.slice(DIFFERENCES_UNFOLDED);
  const more = () => html("ul", rest.map(line));
  const lines = rows.slice(0, DIFFERENCES_UNFOLDED).map(line);
  if (rest.length) lines.push(html("li", lazyFold(run.name, `${number(rest.length)} more`, more)));
  scene.show(side, pace());
  fill(
    top,
    html("h2", html("a", { href: linkTo("town", { run: run.name, tick: side.tick }) }, run.name)),
    legend(run, side.cast),
  );
  fill(
    body,
    html(
      "h3",
      `Only here in this tick: ${number(own.length)} of ${count(side.actions.length, "action")}${inWard(wards)}`,
    ),
    lines.length ? html("ul.lines", lines) : nothing(whyNothing(run, tick, wards)),
  );
}

function whyNothing(run, tick, wards) {
  if (tick <= run.tick) return `Nothing happened here${inWard(wards)} that did not happen there.`;
  const hasEnded = ["finished", "imported"].includes(run.status);
  return hasEnded ? "This run had ended by then." : "This run has not reached this tick.";
}

function partingOf({ a, b, parting }) {
  const [parent, fork] = a.parent_uid === b.uid ? [b, a] : [a, b];
  const kin =
    fork.parent_uid === parent.uid
      ? `${fork.name} was forked from ${parent.name} after tick ${fork.fork_tick}. `
      : "";
  if (parting === null)
    return `${kin}Their states are the same at every tick that both have reached.`;
  if (parting === 0) return `${kin}They share no recorded state: they differ from the start.`;
  const link = html(
    "a",
    { href: linkHere({ tick: parting, day: null }) },
    `${momentOf(a, parting).toLowerCase()}`,
  );
  return [kin, "They part at ", link, "."];
}

async function chartsOf(run) {
  const metrics = metricsIn(await ask("internal/metrics", { run }));
  return html(
    "div.charts",
    metrics.map((metric) => metricCard(metric, { run })),
  );
}

function totalsOf({ a, b, settings }) {
  const both = (label, read) => [label, read(a), read(b)];
  const headings = ["", a.name, b.name];
  const ends = [
    both("Outcome", (each) => titled(each.outcome ?? each.status)),
    both("Alive", aliveIn),
    both("Days", (each) => number(each.days)),
    both("Actions", (each) => number(each.actions)),
    both("Played by", playedBy),
    both("Cost", (each) => dollars(each.cost_usd)),
  ];
  const differing = settings.map((key) =>
    both(html("code", key), (each) => html("span.setting", each.settings[key] ?? "–")),
  );
  return [
    card("At their latest ticks", table(headings, ends)),
    card("Settings that differ", differing.length ? table(headings, differing) : nothing("None.")),
  ];
}
