// Draws the view that the address names, and keeps it current while a run goes on.

import { ask, connection, isStatic, load } from "./data/api.js";
import { followWard } from "./data/rows.js";
import { fill, html } from "./dom.js";
import { forgetOpened, notice } from "./parts/blocks.js";
import { showBanner, showHeader } from "./parts/header.js";
import { showTimebar } from "./parts/timebar.js";
import { showWhy } from "./parts/why.js";
import { released } from "./place.js";
import { linkTo, NO_ROW, route, watchRoute } from "./route.js";

// A page has `render(context, kept)`, and may have `prepare(context)`, `isTimed(context)` and
// `version(context)`: it is drawn again when its parameters or its version change.
const PAGES = ["runs", "town", "transcript", "agent", "society", "search", "compare", "study"];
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
  await followWard(params.run ? await runNamed(params.run) : run);
  const lastTick = context.lastTick ?? run.tick;
  const asked = Number.parseInt(params.tick ?? params.day * run.ticks_per_day, 10);
  const following = Number.isNaN(asked);
  const tick = following ? lastTick : Math.min(Math.max(asked, 0), lastTick);
  return { live: run.status === "running", ...context, tick, lastTick, following };
}

async function nameOfPage() {
  const { page, params } = route;
  if (!PAGES.includes(page || "runs")) throw new Error(`There is no view called '${page}'.`);
  const hasNoMap = page === "town" && params.run && !(await runNamed(params.run)).has_map;
  return hasNoMap ? "transcript" : page || "runs";
}

async function show() {
  const turn = {};
  latest = turn;
  drawing++;
  main.ariaBusy = "true";
  try {
    const name = await nameOfPage();
    if (isStatic && name === "runs") {
      const [first] = (await ask("api/runs")).rows;
      const { compare, name: run } = first;
      location.replace(compare ? linkTo("compare", compare) : linkTo("town", { run }));
      return;
    }
    // Even for a loaded module, `import` lets a whole frame be drawn before the data is asked for.
    if (!pages.has(name)) pages.set(name, await load(import(`./pages/${name}.js`)));
    const page = pages.get(name);
    const context = await contextOf(page);
    await released();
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
  showHeader(run, name);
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
  const isNew = subject !== shown.subject;
  if (isNew) forgetOpened();
  const kept = isNew ? {} : shown.kept;
  const node = await page.render({ ...context, isCurrent }, kept);
  await released();
  if (!isCurrent()) return;
  if (node.parentNode !== main) fill(main, node);
  if (isNew) main.scrollTop = 0;
  shown = { subject, version, kept };
  main.dataset.page = name;
  main.dataset.tick = context.tick ?? "";
  const title = params.agent ?? params.study ?? name[0].toUpperCase() + name.slice(1);
  document.title = [title, run?.name, "Longtown"].filter(Boolean).join(" · ");
}

/** While the server is away, a view that had been drawn stays, under a notice. */
function fail({ message, isOutage }) {
  if (isOutage && shown.subject && route.page === main.dataset.page) {
    showBanner(message);
    return;
  }
  showHeader(null);
  showTimebar(null);
  showWhy(null);
  if (message === shown.failure) return;
  shown = { failure: message };
  const again = html("button", { onclick: show }, "Try again");
  const back = html("a.button", { href: "#/" }, isStatic ? "Back to the start" : "All runs");
  main.dataset.page = "failed";
  fill(main, notice("This view cannot be shown", message, html("p", again, " ", back)));
}

/** A finished run can be resumed, and a missing one made, so every view is asked after. */
async function poll() {
  const { run, a, b } = route.params;
  const names = [...new Set([run, a, b])].filter((name) => runs.has(name));
  const isLive = names.some((name) => runs.get(name).status === "running");
  const isDue = ++polls % 3 === 0 || isLive || connection.missed;
  if (isDue && !document.hidden && !drawing) await refresh(names);
  setTimeout(poll, POLL_MILLISECONDS);
}

async function refresh(names) {
  const { missed, needsReload } = connection;
  try {
    const fresh = await Promise.all(names.map((name) => ask("internal/run", { run: name })));
    if (!names.length && missed) await ask("internal/database");
    runs.clear();
    for (const each of fresh) runs.set(each.name, each);
  } catch (error) {
    connection.missed = missed;
    if (error.isOutage) return showBanner(error.message);
    runs.clear();
  }
  if (needsReload) return location.reload();
  if (missed) {
    // Some part of the view did not arrive, so all of it is drawn again.
    connection.missed = false;
    shown = { ...shown, version: null, kept: {} };
    showWhy(null);
  }
  if (!drawing) await show();
}

watchRoute(show);
show();
if (!isStatic) setTimeout(poll, POLL_MILLISECONDS);
