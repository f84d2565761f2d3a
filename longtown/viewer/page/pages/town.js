// The map, with what is happening beside it.

import { fill, html } from "../dom.js";
import { inWard } from "../format.js";
import { frameAt, isInWard } from "../map/frame.js";
import { Scene } from "../map/scene.js";
import { pagedList, tabs, wardMenu, wardOf } from "../parts/blocks.js";
import { NOTABLE } from "../parts/events.js";
import { tickOf, wholeTicks } from "../parts/feed.js";
import { legend } from "../parts/figure.js";
import { isPlaying, pace } from "../parts/timebar.js";

export const isTimed = () => true;

export async function render({ run, tick, params, following, isCurrent }, kept) {
  const [ward, only] = [wardOf(params), params.feed === "highlights" ? "highlights" : ""];
  const frame = await frameAt(run, tick, ward);
  const feed = await feedOf(frame, only);
  if (!kept.node) build(kept);
  if (!isCurrent()) return kept.node;
  kept.scene.show(frame, pace());
  if (kept.ward !== `${ward} ${frame.wards}`) fill(kept.wards, wardMenu(frame.wards, ward));
  kept.ward = `${ward} ${frame.wards}`;
  fill(kept.legend, legend(run, frame.cast));
  fill(kept.tabs, tabs("feed", { "": "All", highlights: "Highlights" }, only));
  // Time that passes by itself does not move the feed under one who is reading further down.
  const view = `${ward} ${only}`;
  const passes = view === kept.view && (isPlaying() || (following && kept.following));
  Object.assign(kept, { view, following, latest: feed });
  if (passes && isScrolled(kept.feed)) kept.newer.hidden = false;
  else showLatest(kept);
  return kept.node;
}

function build(kept) {
  kept.scene = new Scene({ closeOnPhones: true });
  for (const part of ["wards", "legend", "tabs"]) kept[part] = html("div");
  kept.feed = html("div.feed", { tabindex: -1 });
  const onclick = () => {
    kept.feed.focus({ preventScroll: true });
    showLatest(kept);
  };
  kept.newer = html("button.newer.primary", { onclick, hidden: true }, "Show newer events");
  kept.node = html(
    "div.town",
    kept.scene.node,
    html(
      "aside",
      html("div.cast", kept.wards, kept.legend),
      html("header", html("h1", "What happened"), kept.tabs),
      kept.newer,
      kept.feed,
    ),
  );
}

/** On a narrow screen it is the page that scrolls. */
const hiddenAbove = (feed) =>
  (feed.closest("main")?.getBoundingClientRect().top ?? 0) - feed.getBoundingClientRect().top;
const isScrolled = (feed) => feed.scrollTop > 0 || hiddenAbove(feed) > 0;

function showLatest({ feed, latest, newer }) {
  fill(feed, latest).scrollTop = 0;
  newer.hidden = true;
  if (hiddenAbove(feed) > 0) feed.closest("aside").scrollIntoView();
}

function feedOf(frame, only) {
  const { run, tick, agent, wards, events, next, place } = frame;
  const isLocal = (event) => isInWard(frame, event);
  const readPage = async (before) => {
    const asked = { last_tick: before ?? tick, agent, kind: only && NOTABLE };
    const page = before || only ? await wholeTicks(run, asked) : { rows: events, next };
    const byTick = Map.groupBy(page.rows.filter(isLocal), (event) => event.tick);
    return { ...page, rows: [...byTick.values()] };
  };
  const quiet = only
    ? `No death, crime, law or shock${inWard(wards)} so far.`
    : `No event is recorded${inWard(wards)} up to here. The transcript has every action.`;
  return pagedList(readPage, (own) => tickOf(run, own, place), quiet, html("div"), "Show earlier");
}
