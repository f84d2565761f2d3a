// A run at one moment, as a picture: the town if it has a map, and a round table if not.

import { firstRows, stateAt } from "../data/api.js";
import { fill, html, svg } from "../dom.js";
import { hourOf, minuteOf } from "../words.js";
import { Camera } from "./camera.js";
import { captionsOf } from "./captions.js";
import { drawTown, sheet } from "./ground.js";
import { People } from "./people.js";
import { HEIGHT, survey, WIDTH } from "./survey.js";

const FIGURE_HEIGHT = 26;
const KINDS = ["place", "weather", "answer", "structure"];

const isOnMap = (place) => Number.isFinite(place.x + place.y);
const plans = new Map();
const residents = new Map();

/** The places at the run's end. The ground is drawn once, with room for them all. */
async function plannedIn(run, ward) {
  const key = `${run.uid} ${ward}`;
  if (!plans.has(key))
    plans.set(key, (await stateAt(run, run.tick, { kind: ["place"], ward })).place);
  return plans.get(key);
}

function eventsUpTo(run, tick, agent, kind) {
  const latest = { last_tick: tick, order: "newest", agent };
  return Promise.all([
    firstRows(run, "events", { ...latest, limit: 120 }),
    kind && firstRows(run, "events", { ...latest, kind, limit: 40 }),
  ]);
}

/** All that a scene and its feed show. `kind` narrows the feed alone. */
export async function frameAt(run, tick, ward, kind) {
  const key = `${run.uid} ${ward}`;
  // A ward's people seldom change, so their events are asked for without waiting for the state.
  const expected = residents.get(key);
  const [state, planned, early] = await Promise.all([
    stateAt(run, tick, { kind: KINDS, ward }),
    plannedIn(run, ward),
    residents.has(key) && eventsUpTo(run, tick, expected, kind),
  ]);
  const plots = [...new Map([...planned, ...state.place].map((p) => [p.id, p])).values()];
  const agent = state.wards > 1 ? ["", ...state.cast.keys()].slice(0, 500) : null;
  residents.set(key, agent);
  const isAsExpected = early && JSON.stringify(agent) === JSON.stringify(expected);
  const [events, chosen] = isAsExpected ? early : await eventsUpTo(run, tick, agent, kind);
  return { run, tick, ...state, plots, events, feed: chosen ?? events };
}

export class Scene {
  #land = html("div");
  #signs = html("div");
  #captions = html("div.captions");
  #people = new People();
  #stage = html(
    "div.stage",
    this.#land,
    this.#signs,
    html("div.weather"),
    this.#people.node,
    this.#captions,
  );
  #frame;
  #plan;
  #town;
  #fires = [];

  constructor({ closeOnPhones }) {
    const label = "The map. Plus and minus zoom, and Shift with an arrow pans.";
    this.node = html("div.scene", { tabindex: 0, role: "group", "aria-label": label }, this.#stage);
    this.camera = new Camera(this.node, this.#stage, () => this.#populate(0));
    this.camera.closeOnPhones = closeOnPhones;
    this.node.append(this.camera.buttons());
  }

  /** Walks take `pace` milliseconds. */
  show(frame, pace) {
    const taken = Math.abs(frame.tick - this.#frame?.tick) <= 4 ? pace : 0;
    const places = frame.place.filter(isOnMap);
    const isKnown = this.#frame && places.every((place) => this.#plan?.sites.has(place.id));
    this.#frame = frame;
    if (!isKnown) this.#redraw(frame.plots.filter(isOnMap));
    if (this.#plan) this.#light(places, taken);
    this.node.dataset.sky = frame.weather[0]?.sky ?? "";
    this.#signpost(places);
    this.#populate(taken);
  }

  #redraw(plots) {
    this.#plan = plots.length ? survey(plots) : null;
    this.node.classList.toggle("mapless", !this.#plan);
    if (this.#plan) {
      this.#town = { ...drawTown(this.#plan), shade: sheet("shade") };
      const { ground, buildings, shade, lights, names } = this.#town;
      fill(this.#land, ground, buildings, shade, lights, names);
    } else {
      const table = { cx: WIDTH / 2, cy: HEIGHT / 2 + 20, rx: 440, ry: 262 };
      fill(this.#land, sheet("table", svg("ellipse", table)));
    }
  }

  /** Show the buildings that stand by now, in the light of this hour. */
  #light(places, pace) {
    const { parts, shade, lights } = this.#town;
    const standing = new Set(places.map((place) => place.id));
    for (const [id, own] of parts) {
      for (const node of Object.values(own).filter(Boolean)) {
        node.classList.toggle("unbuilt", !standing.has(id));
      }
    }
    const night = darkness(this.#frame);
    this.node.classList.toggle("night", night > 0.55);
    for (const { style } of [shade, lights]) {
      style.transitionDuration = `${pace}ms`;
      style.opacity = night;
    }
  }

  /** Fires, closures and what has been built of blocks. They are redrawn only on a change. */
  #signpost(places) {
    const { run, tick, structure } = this.#frame;
    const closed = places.filter((place) => place.closed_until > minuteOf(run, tick));
    this.#fires = closed
      .filter((place) => place.closed_for === "fire")
      .map(({ id }) => this.#plan.sites.get(id));
    const built = structure.filter((each) => each.blocks?.length && this.#plan?.sites.has(each.id));
    const signs = JSON.stringify([closed.map((place) => [place.id, place.closed_for]), built]);
    if (signs === this.#signs.dataset.signs) return;
    this.#signs.dataset.signs = signs;
    const at = ({ id }, child) => {
      const { x, y } = this.#plan.sites.get(id);
      return html("div.pin", { style: { transform: `translate(${x}px, ${y}px)` } }, child);
    };
    fill(
      this.#signs,
      built.map((each) => at(each, blocks(each.blocks))),
      closed.map((place) => at(place, place.closed_for === "fire" ? fire(place) : barrier(place))),
    );
  }

  #populate(pace) {
    if (!this.#frame) return;
    const { zoom } = this.camera;
    this.#town?.names.style.setProperty("--zoom", zoom);
    const few = this.#frame.cast.size <= 24;
    const size = Math.min(Math.max(1 / zoom, 0.8), 2) * (this.#plan ? 0.82 : few ? 2 : 1.1);
    this.#people.node.style.setProperty("--size", size);
    this.#captions.style.setProperty("--pace", `${pace}ms`);
    const groups = this.#people.place(this.#frame, this.#plan, size, pace);
    this.#captions.classList.toggle("arriving", pace > 0);
    fill(
      this.#captions,
      captionsOf(this.#frame, groups, this.#fires, this.camera, FIGURE_HEIGHT * size * zoom),
    );
  }
}

/** From 0 by day to 1 by night, with two hours of twilight about the run's own dawn and dusk. */
function darkness({ run, tick }) {
  const [dawn, dusk] = ["dawn", "dusk"].map((name) => Number(run.settings[`rules.travel.${name}`]));
  const hour = hourOf(run, tick);
  return Math.min(1, Math.max(0, (dawn + 0.5 - hour) / 2, (hour - dusk + 1.5) / 2)) || 0;
}

function fire(place) {
  const tongue =
    "M0 0C-15-2-14-17-7-25C-6-19-3-18-2-21C-4-29 0-36 5-42C5-30 14-25 13-12C12-4 7 0 0 0Z";
  const flame = (x, y, scale) =>
    svg(
      "g",
      { transform: `translate(${x} ${y}) scale(${scale})` },
      svg("path.flame", { d: tongue, fill: "#e4572e" }),
      svg("g", { transform: "scale(.6)" }, svg("path.flame", { d: tongue, fill: "#ffc43d" })),
    );
  return svg(
    "svg.fire",
    { viewBox: "-70 -150 140 170", role: "img", "aria-label": `${place.name} is on fire` },
    [0, 1, 2].map((n) => svg("circle.smoke", { cx: n * 9 - 6, cy: -62, r: 15 })),
    flame(-19, -16, 0.85),
    flame(21, -18, 0.95),
    flame(1, -22, 1.35),
  );
}

const barrier = (place) => html("span.barrier", { title: `Closed ${place.closed_for}` }, "Closed");

function blocks(laid) {
  const cubes = laid
    .toSorted((a, b) => a[0] + a[1] - b[0] - b[1] || a[2] - b[2])
    .map(([x, y, z, colour]) =>
      svg("path", {
        d: `M${(x - y) * 4} ${(x + y) * 2 - z * 5}l4-2v-5l-4-2l-4 2v5ZM${(x - y) * 4} ${(x + y) * 2 - z * 5}v-5l4-2m-4 2l-4-2`,
        fill: /^[a-z]+$/.test(colour) && CSS.supports("color", colour) ? colour : "tan",
      }),
    );
  return svg("svg.blocks", { viewBox: "-40 -40 80 80", "aria-hidden": "true" }, cubes);
}
