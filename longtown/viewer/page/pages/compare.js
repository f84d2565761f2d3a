// Two runs side by side, from the tick at which they part.

import { allRows, ask, during, everyRow } from "../data/api.js";
import { fill, html } from "../dom.js";
import { count, dayOf, dollars, momentOf, number, titled } from "../format.js";
import { frameAt } from "../map/frame.js";
import { Scene } from "../map/scene.js";
import { card, later, lazyFold, menu, nothing, table, wardMenu, wardOf } from "../parts/blocks.js";
import { metricCard, metricsIn } from "../parts/chart.js";
import { actionLine, eventLine } from "../parts/events.js";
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
  const [a, b, { tick: parting }] = await Promise.all([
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
    live,
    firstTick: parting ?? 0,
    lastTick: Math.max(a.tick, b.tick),
  };
}

export const isTimed = ({ b }) => Boolean(b);

export const version = ({ a, b, parting }) => b && [a.tick, b.tick, parting];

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
    [kept.lead, kept.wards, kept.totals] = [html("p"), html("div"), html("div")];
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
      kept.totals,
    );
  }
  if (!isCurrent()) return kept.node;
  fill(kept.lead, partingOf(context));
  if (ward !== kept.ward) fill(kept.wards, wardMenu(sides[0].wards, ward));
  kept.ward = ward;
  for (const [n, side] of sides.entries()) showSide(kept.sides[n], side, sides[1 - n], tick);
  const days = [a, b].map((run) => `${dayOf(run, run.tick - 1)} ${run.status}`).join();
  if (days !== kept.days) fill(kept.totals, totalsOf(a, b));
  kept.days = days;
  return kept.node;
}

async function sideAt(run, tick, ward) {
  const frame = await frameAt(run, Math.min(tick, run.tick), ward);
  const agent = frame.wards > 1 ? [...frame.cast.keys()] : null;
  const [actions, shocks] = await Promise.all([
    allRows(run, "actions", { ...during(tick), agent }),
    allRows(run, "events", { ...during(tick), kind: ["shock", "death"] }),
  ]);
  return { ...frame, actions, shocks };
}

function showSide({ scene, top, body }, side, other, tick) {
  const { run } = side;
  const signature = ({ agent, tool, args, result }) => JSON.stringify([agent, tool, args, result]);
  const shared = new Set([
    ...other.actions.map(signature),
    ...other.shocks.map((event) => event.text),
  ]);
  const own = side.actions.filter((action) => !shared.has(signature(action)));
  const line = (action) => actionLine(run, action, { timed: false });
  const rest = own.slice(DIFFERENCES_UNFOLDED);
  const lines = [
    ...side.shocks
      .filter((event) => !shared.has(event.text))
      .map((event) => eventLine(run, event, { timed: false })),
    ...own.slice(0, DIFFERENCES_UNFOLDED).map(line),
    ...(rest.length
      ? [
          html(
            "li",
            lazyFold(run.name, `${number(rest.length)} more`, () => html("ul", rest.map(line))),
          ),
        ]
      : []),
  ];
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
      `Only here in this tick: ${number(own.length)} of ${count(side.actions.length, "action")}`,
    ),
    lines.length
      ? html("ul.lines", lines)
      : nothing(
          tick > run.tick
            ? "This run had ended by then."
            : "Nothing happened here that did not happen there.",
        ),
  );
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

function totalsOf(a, b) {
  const both = (label, read) => [label, read(a), read(b)];
  const keys = new Set([...Object.keys(a.settings), ...Object.keys(b.settings)]);
  const differing = [...keys].filter((key) => a.settings[key] !== b.settings[key]);
  const run = [a.name, b.name];
  const charts = ask("internal/metrics", { run }).then((metrics) =>
    html(
      "div.charts",
      metricsIn(metrics).map((metric) => metricCard(metric, { run })),
    ),
  );
  const ends = [
    both("Outcome", (each) => titled(each.outcome ?? each.status)),
    both("Alive", aliveIn),
    both("Days", (each) => number(each.days)),
    both("Actions", (each) => number(each.actions)),
    both("Played by", playedBy),
    both("Cost", (each) => dollars(each.cost_usd)),
  ];
  const settings = differing.map((key) =>
    both(html("code", key), (each) => html("span.setting", each.settings[key] ?? "–")),
  );
  return [
    html(
      "div.pair",
      card("At their latest ticks", table(["", ...run], ends)),
      card(
        "Settings that differ",
        settings.length ? table(["", ...run], settings) : nothing("None."),
      ),
    ),
    later(charts),
  ];
}
