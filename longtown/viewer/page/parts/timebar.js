// Play, pause, speed, and a time bar marked with deaths, crimes, laws and shocks.

import { ask } from "../data/api.js";
import { fill, html, svg } from "../dom.js";
import { dayOf, hasClock, momentOf, number, titled } from "../format.js";
import { released } from "../place.js";
import { askedRow, change, linkHere } from "../route.js";
import { familyOf, mark } from "./events.js";

const SPEEDS = [0.5, 1, 2, 4, 16];
const TICK_MILLISECONDS = 1600;
const LANES = { death: "Deaths", crime: "Crimes", law: "Laws", shock: "Shocks" };
// Marks nearer than this many pixels are shown as one.
const MARK_GAP = 11;
const ICONS = { Play: "M6 3.500v13L17 10Z", Pause: "M5 4h3.500v12H5ZM11.500 4H15v12h-3.500Z" };

const bar = document.getElementById("timebar");
const playButton = html("button.play", { onclick: playOrPause });
const speedMenu = html(
  "select",
  { "aria-label": "Speed" },
  SPEEDS.map((speed) => html("option", { value: speed, selected: speed === 1 }, `${speed}×`)),
);
const slider = html("input", {
  type: "range",
  min: 0,
  "aria-label": "Time",
  oninput: () => seek(Number(slider.value)),
});
const moment = html("a.moment", { title: "A link to this moment" });
const [marks, days, key] = ["div.marks", "div.days", "div.mark-key"].map((each) => html(each));
const latestButton = html("button.latest", {
  onclick: () => {
    setPlaying(false);
    seek(null);
  },
});
fill(bar, playButton, speedMenu, moment, html("div.track", marks, slider, days), key, latestButton);

let now = {};
const marked = new Map();
let playing = null;
let wanted;
let seeking = false;

export const isPlaying = () => Boolean(playing);

/** How long a walk may take at the chosen speed. */
export const pace = () =>
  playing ? Math.min(1100, (0.7 * TICK_MILLISECONDS) / speedMenu.value) : 600;

export function showTimebar(context) {
  bar.hidden = !context;
  if (!context || askedRow() || context.run.uid !== now.run?.uid) setPlaying(false);
  now = context ?? {};
  if (!context) return;
  showPlayButton();
  const { run, tick, lastTick, following } = context;
  slider.max = lastTick;
  if (wanted === undefined) slider.value = tick;
  slider.ariaValueText = momentOf(run, tick);
  slider.style.setProperty("--done", `${(100 * slider.value) / (lastTick || 1)}%`);
  const detail = `tick ${number(tick)} of ${number(lastTick)}`;
  fill(moment, html("b", momentOf(run, tick)), html("span", detail));
  moment.href = linkHere({ tick, day: null });
  latestButton.textContent = context.live ? "Live" : "End";
  latestButton.ariaPressed = String(following);
  latestButton.classList.toggle("live", context.live);
  drawScale();
  // Not before the view itself has been asked for: on a long run this reads every event.
  setTimeout(() => markedRuns().forEach(loadMarks), 50);
}

const markedRuns = () => [...new Set([now.run, now.b])].filter(Boolean);

/** While one moment loads, only the latest wish is kept. Null is the run's newest tick. */
async function seek(tick) {
  wanted = tick;
  if (seeking) return;
  seeking = true;
  while (wanted !== undefined) {
    const next = wanted;
    wanted = undefined;
    await change({ tick: next, day: null });
  }
  seeking = false;
}

/** Following a live run is playing it too, so Pause holds the moment. */
const isMoving = () => playing || (now.following && now.live);

function playOrPause() {
  if (!playing && isMoving()) seek(now.tick);
  else setPlaying(!playing);
}

function setPlaying(on) {
  playing = on ? {} : null;
  document.getElementById("page").classList.toggle("playing", on);
  showPlayButton();
  if (on) play(playing);
}

function showPlayButton() {
  const label = isMoving() ? "Pause" : "Play";
  if (label === playButton.title) return;
  fill(playButton, svg("svg", { viewBox: "0 0 20 20" }, svg("path", { d: ICONS[label] })));
  playButton.ariaLabel = playButton.title = label;
}

async function play(turn) {
  if (now.tick >= now.lastTick && !now.live) await seek(now.firstTick ?? 0);
  while (playing === turn) {
    const rest = new Promise((wake) => setTimeout(wake, TICK_MILLISECONDS / speedMenu.value));
    const isAtEnd = now.tick >= now.lastTick;
    if (isAtEnd) setPlaying(false);
    await seek(isAtEnd ? null : now.tick + 1);
    await rest;
  }
}

async function loadMarks(run) {
  if (marked.get(run.name)?.uid !== run.uid)
    marked.set(run.name, { uid: run.uid, through: 0, rows: [] });
  const own = marked.get(run.name);
  if (own.loading) return;
  own.loading = true;
  try {
    while (own.through < run.tick) {
      const page = await ask("internal/marks", { run: run.name, after: own.through });
      if (page.through <= own.through) break;
      own.rows.push(...page.rows);
      own.through = page.through;
    }
  } catch {
    // The page reports a server that has gone, and the next change tries again.
  }
  own.loading = false;
  await released();
  if (now.run) drawScale();
}

/** Events of one family that lie too near to be told apart. Several open as a list. */
function markOf(run, near, isCompared) {
  const [first, last] = [near[0], near.at(-1)];
  const kinds = [...Map.groupBy(near, (row) => row.kind)].map(([kind, rows]) => {
    const total = (field) => rows.reduce((sum, row) => sum + row[field], 0);
    const counts = { [kind]: total("count") - total("banished"), banishment: total("banished") };
    const named = Object.entries(counts)
      .filter(([, count]) => count > 0)
      .map(([name, count]) => (count > 1 ? `${name} ×${number(count)}` : name));
    return { kind, named };
  });
  const when = [...new Set([first, last].map(({ tick }) => momentOf(run, tick)))].join(" to ");
  const named = titled(kinds.flatMap((each) => each.named).join(", "));
  const title = `${named}: ${when}${isCompared ? `, in ${run.name}` : ""}`;
  const asked =
    near.length === 1 && first.count === 1
      ? { event: first.id, ward: null }
      : { events: kinds.map((each) => each.kind).join(), to: last.tick };
  const family = familyOf(first.kind);
  const link = {
    href: linkHere({ run: run.name, day: null, tick: first.tick, ...asked }),
    title,
    "aria-label": title,
    "data-family": family,
    "data-key": `mark ${run.name} ${family} ${first.tick}`,
    style: left(first.tick),
    tabindex: -1,
  };
  return html("a", link, mark(family));
}

const left = (tick) => ({ left: `${(100 * tick) / (now.lastTick || 1)}%` });

function drawScale() {
  const { run, lastTick } = now;
  const runs = markedRuns();
  const rowsOf = ({ name, uid }) => (marked.get(name)?.uid === uid ? marked.get(name).rows : []);
  const rows = runs.flatMap(rowsOf);
  const width = marks.clientWidth || 600;
  const drawn = [linkHere({ tick: null, day: null }), lastTick, rows.length, width].join();
  if (drawn === marks.dataset.drawn) return;
  marks.dataset.drawn = drawn;

  const bin = (row) =>
    `${familyOf(row.kind)} ${Math.round(((row.tick / lastTick) * width) / MARK_GAP)}`;
  const lane = (each) => {
    const groups = [...Map.groupBy(rowsOf(each), bin).values()];
    const links = groups.map((near) => markOf(each, near, runs.length > 1));
    links[0]?.setAttribute("tabindex", 0);
    return html("div.lane", runs.length > 1 && html("span", each.name), links);
  };
  fill(marks, runs.map(lane));
  const present = new Set(rows.map((row) => familyOf(row.kind)));
  const ousted = rows.some((row) => row.banished) && { death: "Deaths and banishments" };
  const lanes = Object.entries({ ...LANES, ...ousted }).filter(
    ([family]) => family !== "shock" || present.has(family),
  );
  fill(
    key,
    (hasClock(run) || rows.length > 0) &&
      lanes.map(([family, name]) => html("span", mark(family), name)),
  );

  const lastDay = dayOf(run, lastTick);
  const every =
    [1, 2, 5, 10, 20, 50, 100, 500, 5000].find((n) => (width * n) / lastDay > 64) ?? lastDay;
  const shown = Array.from({ length: Math.ceil(lastDay / every) }, (_, n) => n * every);
  const fitting = shown.filter((n) => (1 - (n * run.ticks_per_day) / (lastTick || 1)) * width > 40);
  fill(
    days,
    (lastDay > 1 || hasClock(run)) &&
      fitting.map((n) =>
        html("span", { style: left(n * run.ticks_per_day) }, `${titled(run.unit)} ${n + 1}`),
      ),
  );
}

// A run's marks are one stop for Tab, and the arrows move among them.
marks.addEventListener("keydown", (event) => {
  const side = { ArrowLeft: "previousSibling", ArrowRight: "nextSibling" }[event.key];
  if (!side) return;
  event.preventDefault();
  event.target[side]?.focus();
});

addEventListener("resize", () => now.run && drawScale());

addEventListener("keydown", (event) => {
  const isBusy = event.target.closest("input:not([type=range]), select, dialog");
  const isChord = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
  if (!now.run || isBusy || isChord || event.defaultPrevented) return;
  const day = now.run.ticks_per_day;
  const step = { ArrowLeft: -1, ArrowRight: 1, "[": -day, "]": day }[event.key];
  if (step) {
    seek(Math.min(Math.max((wanted ?? now.tick) + step, 0), now.lastTick));
  } else if (event.key === " " && !event.target.closest("button, summary")) {
    playOrPause();
  } else {
    return;
  }
  event.preventDefault();
});
