// A run at one moment, as a picture: the town if it has a map, and a round table if not.

import { fill, html, svg } from "../dom.js";
import { hourOf, minuteOf, momentOf, number, titled } from "../format.js";
import { Camera } from "./camera.js";
import { captionsOf } from "./captions.js";
import { drawTown, sheet } from "./ground.js";
import { HEIGHT, layOut, WIDTH } from "./layout.js";
import { People } from "./people.js";
import { barrier, blocks, fire } from "./signs.js";

const FIGURE_HEIGHT = 26;

const isOnMap = (place) => Number.isFinite(place.x + place.y);

export class Scene {
  #land = html("div");
  #signs = html("div");
  #captions = html("div.captions");
  #weather = html("div.weather");
  #plaque = html("div.plaque");
  #people = new People();
  #stage = html("div.stage", this.#land, this.#signs, this.#people.node, this.#captions);
  #frame;
  #plan;
  #town;
  #fires = [];

  constructor({ closeOnPhones }) {
    const label = "The map. Plus and minus zoom, and Shift with an arrow pans.";
    this.node = html("div.scene", { tabindex: 0, role: "group", "aria-label": label }, this.#stage);
    this.camera = new Camera(this.node, this.#stage, () => this.#showPeople(0));
    this.camera.closeOnPhones = closeOnPhones;
    this.node.append(this.camera.buttons(), this.#plaque);
    this.#people.node.addEventListener("focusin", ({ target }) => {
      if (target.matches(":focus-visible")) this.camera.reveal(this.#people.spotOf(target));
    });
  }

  /** Walks take `pace` milliseconds. */
  show(frame, pace) {
    const taken = Math.abs(frame.tick - this.#frame?.tick) <= 4 ? pace : 0;
    const places = frame.place.filter(isOnMap);
    const isKnown = this.#frame && places.every((place) => this.#plan?.sites.has(place.id));
    this.#frame = frame;
    if (!isKnown) this.#redraw(frame.plots.filter(isOnMap));
    if (this.#plan) this.#showLight(places, taken);
    this.node.dataset.sky = frame.weather[0]?.sky ?? "";
    fill(this.#plaque, plaqueOf(frame));
    this.#showSigns(places);
    this.#showPeople(taken);
  }

  #redraw(plots) {
    this.#plan = plots.length ? layOut(plots) : null;
    this.node.classList.toggle("mapless", !this.#plan);
    if (this.#plan) {
      this.#town = { ...drawTown(this.#plan), shade: sheet("shade") };
      const { ground, buildings, shade, lights, names } = this.#town;
      fill(this.#land, ground, buildings, shade, this.#weather, lights, names);
    } else {
      const table = { cx: WIDTH / 2, cy: HEIGHT / 2 + 20, rx: 440, ry: 262 };
      fill(this.#land, sheet("table", svg("ellipse", table)));
    }
  }

  /** Show the buildings that stand by now, in the light of this hour. */
  #showLight(places, pace) {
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
  #showSigns(places) {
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

  #showPeople(pace) {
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

function plaqueOf({ run, tick, alive, ward, wards, weather: [weather] }) {
  const sky = weather && `${titled(weather.sky)}, ${weather.temperature}°C`;
  const living = `${number(alive)} alive${wards > 1 ? " in all" : ""} (from ${number(run.agents)})`;
  const lines = [
    [wards > 1 && `Ward ${ward} of ${wards}`, sky],
    [run.has_map && living, tick === run.tick && run.outcome && titled(run.outcome)],
  ];
  const spans = lines.map((parts) => html("span", parts.filter(Boolean).join(" · ")));
  return [html("b", momentOf(run, tick)), spans];
}
