// Draws the view that the address names, and keeps it current while a run goes on.

import { ask, isStatic } from "./data/api.js";
import { fill, html } from "./dom.js";
import { notice } from "./parts/blocks.js";
import { showBanner, showHeader } from "./parts/header.js";
import { showTimebar } from "./parts/timebar.js";
import { showWhy } from "./parts/why.js";
import { linkTo, NO_ROW, route, watchRoute } from "./route.js";

// A page has `render(context, kept)`, and may have `prepare(context)`, `isTimed(context)` and
// `version(context)`: it is drawn again when its parameters or its version change.
const PAGES = ["runs", "town", "agent", "society", "search", "compare", "study"];
const POLL_MILLISECONDS = 1000;

const main = document.getElementById("page");
const runs = new Map();
const pages = new Map();
let shown = {};
let latest;
let drawing = 0;
let polls = 0;

async function runNamed(name) {
  if (!runs.has(name)) runs.set(name, await ask("internal/run", { run: name }));
  return runs.get(name);
}

async function contextOf(page) {
  const { params } = route;
  const context = { params, runNamed };
  if (page.prepare) Object.assign(context, await page.prepare(context));
  else if (!params.run) throw new Error("This address names no run.");
  else context.run = await runNamed(params.run);
  const { run } = context;
  if (!run) return context;
  const lastTick = context.lastTick ?? run.tick;
  const asked = Number.parseInt(params.tick ?? params.day * run.ticks_per_day, 10);
  const following = Number.isNaN(asked);
  const tick = following ? lastTick : Math.min(Math.max(asked, 0), lastTick);
  return { live: run.status === "running", ...context, tick, lastTick, following };
}

async function show() {
  const turn = {};
  latest = turn;
  const name = route.page || "runs";
  drawing++;
  main.ariaBusy = "true";
  try {
    if (isStatic && name === "runs") {
      const [first] = (await ask("api/runs")).rows;
      const { compare, name: run } = first;
      location.replace(compare ? linkTo("compare", compare) : linkTo("town", { run }));
      return;
    }
    if (!PAGES.includes(name)) throw new Error(`There is no view called '${name}'.`);
    // Even for a loaded module, `import` lets a whole frame be drawn before the data is asked for.
    if (!pages.has(name)) pages.set(name, await import(`./pages/${name}.js`));
    const page = pages.get(name);
    const context = await contextOf(page);
    if (latest === turn) await draw(name, page, context, () => latest === turn);
  } catch (error) {
    if (latest === turn) fail(error);
  } finally {
    if (--drawing === 0) main.ariaBusy = null;
  }
}

async function draw(name, page, context, isCurrent) {
  const { run, params } = context;
  const isTimed = run && page.isTimed?.(context);
  showHeader(run);
  showTimebar(isTimed ? context : null);
  showWhy(name === "compare" && params.run ? await runNamed(params.run) : run);
  const view = { ...params, ...NO_ROW, tick: null, day: isTimed ? null : params.day };
  const subject = JSON.stringify([name, run?.uid, params.agent, params.b, params.study]);
  const version = JSON.stringify([
    subject,
    Object.entries(view)
      .filter(([, v]) => v)
      .sort(),
    isTimed && context.tick,
    page.version?.(context),
  ]);
  if (version === shown.version) return;
  const kept = subject === shown.subject ? shown.kept : {};
  const node = await page.render({ ...context, isCurrent }, kept);
  if (!isCurrent()) return;
  if (node.parentNode !== main) fill(main, node);
  if (subject !== shown.subject) main.scrollTop = 0;
  shown = { subject, version, kept };
  main.dataset.page = name;
  main.dataset.tick = context.tick ?? "";
  const title = params.agent ?? params.study ?? name[0].toUpperCase() + name.slice(1);
  document.title = [title, run?.name, "Longtown"].filter(Boolean).join(" · ");
}

function fail(error) {
  shown = {};
  showHeader(null);
  showTimebar(null);
  showWhy(null);
  const again = html("button", { onclick: show }, "Try again");
  const back = html("a.button", { href: "#/" }, isStatic ? "Back to the start" : "All runs");
  main.dataset.page = "failed";
  fill(main, notice("This view cannot be shown", error.message, html("p", again, " ", back)));
}

/** A finished run can be resumed too, so every run on show is asked after, if less often. */
async function poll() {
  const { run, a, b } = route.params;
  const names = [...new Set([run, a, b])].filter((name) => runs.has(name));
  const isLive = names.some((name) => runs.get(name).status === "running");
  const isDue = ++polls % 3 === 0 || isLive;
  if (isDue && !document.hidden && !drawing && shown.version) {
    try {
      const fresh = await Promise.all(names.map((name) => ask("internal/run", { run: name })));
      runs.clear();
      for (const each of fresh) runs.set(each.name, each);
      if (!drawing) await show();
    } catch (error) {
      showBanner(error.message);
    }
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

watchRoute(show);
show();
if (!isStatic) setTimeout(poll, POLL_MILLISECONDS);
