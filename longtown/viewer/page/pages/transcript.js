// Who said and did what, from the start, as `longtown transcript` tells it. Beside it are the
// run's own metrics. A run with no map opens here.

import { ask, pagesAt } from "../data/api.js";
import { fill, html } from "../dom.js";
import { dayNamed, dayOf, momentOf, titled } from "../format.js";
import { later, nothing, pagedList } from "../parts/blocks.js";
import { metricCard } from "../parts/chart.js";
import { thread, utterance } from "../parts/conversations.js";
import { linkHere, linkInRun, linkToWhy } from "../route.js";

const LINES_AT_ONCE = 200;

function firstTickOf({ run, params, tick, following }) {
  if (following) return 0;
  return params.tick ? tick : (dayOf(run, tick) - 1) * run.ticks_per_day + 1;
}

export const version = (context) => [firstTickOf(context), context.run.tick];

export async function render(context, kept) {
  const { run, isCurrent } = context;
  const first_tick = firstTickOf(context);
  const read = pagesAt("internal/transcript", { run: run.name, first_tick, limit: LINES_AT_ONCE });
  const byScene = async (after) => {
    const page = await read(after);
    return { ...page, rows: [...Map.groupBy(page.rows, (line) => headingOf(run, line)).values()] };
  };
  const lines = await pagedList(
    Object.assign(byScene, { key: `transcript ${first_tick}` }),
    (own) => sceneOf(run, own),
    "Nothing has been said or done from here on.",
    html("div"),
  );
  if (!kept.node) {
    [kept.lead, kept.lines, kept.metrics] = ["p", "section.card.script", "div.own-metrics"].map(
      (e) => html(e),
    );
    const title = html("header.title", html("h1", "Transcript"), kept.lead);
    kept.node = html("div.page", title, html("div.columns.wide-first", kept.lines, kept.metrics));
  }
  if (!isCurrent()) return kept.node;
  const link = (href, text) => [" ", html("a", { href }, text)];
  fill(
    kept.lead,
    run.outcome && `Outcome: ${titled(run.outcome)}. `,
    "Select a line to see why.",
    first_tick > 1 && link(linkHere({ tick: null, day: null }), "Read from the start."),
    link(linkInRun("society", { tab: "indicators" }), "See all metrics."),
  );
  fill(kept.lines, lines);
  const measured = `${dayOf(run, run.tick + 1)} ${run.status}`;
  if (measured !== kept.measured) fill(kept.metrics, later(metricsOf(run)));
  kept.measured = measured;
  return kept.node;
}

async function metricsOf(run) {
  const stored = await ask("internal/metrics", { run: run.name });
  const metrics = stored.filter((metric) => metric.charted);
  return metrics.length
    ? metrics.map((metric) => metricCard(metric, { run: run.name }, { height: 110 }))
    : nothing("No metric of this scenario's own has been measured.");
}

/** A month or a round is one scene. Each tick of a day is one. */
const headingOf = (run, { tick }) => (run.unit === "day" ? momentOf : dayNamed)(run, tick);

/** One scene's lines, or those of them that are on this page. */
function sceneOf(run, lines) {
  const [first] = lines;
  // Where there are no places, a thread is an unbroken run of speech.
  let [stretch, wasSpeech] = [0, false];
  const sameKind = ({ kind }) => {
    if (wasSpeech !== (kind === "speech")) [stretch, wasSpeech] = [stretch + 1, !wasSpeech];
    return stretch;
  };
  const atPlace = (own) => {
    const drawn = own.map((line) => lineOf(run, line));
    return own.some((line) => line.kind === "speech") ? thread(own[0].place, drawn) : drawn;
  };
  return html(
    "section",
    html(
      "h3",
      html("a", { href: linkHere({ tick: first.tick, day: null }) }, headingOf(run, first)),
    ),
    html(
      "ul.lines",
      [...Map.groupBy(lines, (line) => line.place ?? sameKind(line)).values()].map(atPlace),
    ),
  );
}

function lineOf(run, line) {
  const { tick, kind, agent, text, to, refusal } = line;
  const table = line.event === null ? "action" : "event";
  const row = { tick, id: line[table] };
  if (kind === "speech")
    return utterance(run, table, row, { ...line, speaker: agent, listener: to, words: text });
  const told = html(
    { turning_point: "b.told", act: "span.told.muted" }[kind] ?? "span.told",
    kind === "act" ? `${agent}: ${text}` : text,
    refusal && [html("span.badge.bad", "refused"), html("span.result", refusal)],
  );
  const link = { href: linkToWhy(table, row), "data-key": `${table} ${tick} ${row.id}` };
  return html("li", html("a.line", link, told));
}
