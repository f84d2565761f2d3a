// The drawn town: sea, districts, streets, scenery and buildings, and their lights for the night.

import { svg } from "../dom.js";
import { drawSite } from "./buildings.js";
import { distance, HEIGHT, nearest, noise, WIDTH } from "./layout.js";
import { INK, Pen, WALL } from "./pen.js";

// The land goes on past the map's edge, so that no window shows a border.
const [LEFT, RIGHT, TOP, BOTTOM] = [-600, WIDTH + 600, -500, HEIGHT + 500];
const WASHES = ["#f1dfb8", "#e6dfc4", "#e6d3bb", "#e4e3b6", "#cfe0a6", "#efdcc4"];
const trace = (points) => `M${points.map((p) => `${p.x.toFixed(1)} ${p.y.toFixed(1)}`).join("L")}`;
const stroke = (d, colour, width, more) =>
  svg("path", { d, fill: "none", stroke: colour, "stroke-width": width, ...more });
const placed = ({ x, y }, children, more) =>
  svg("g", { transform: `translate(${x} ${y})`, ...more }, children);

export function sheet(name, ...children) {
  const [width, height] = [RIGHT - LEFT, BOTTOM - TOP];
  const frame = { width, height, viewBox: `${LEFT} ${TOP} ${width} ${height}` };
  const style = { left: `${LEFT}px`, top: `${TOP}px` };
  return svg(`svg.sheet.${name}`, { ...frame, style, "aria-hidden": "true" }, children);
}

/** Sheets to stack, and `parts`: by place, the nodes to hide until it has been built. */
export function drawTown(plan) {
  const sites = [...plan.sites.values()];
  const districts = districtsOf(plan, sites);
  const backToFront = (a, b) => a.y - b.y;
  const scenery = sceneryOf(plan, sites, districts).sort(backToFront);
  const parts = new Map(sites.toSorted(backToFront).map((site) => [site.id, partsOf(site)]));
  const each = (part) => [...parts.values()].map((own) => own[part]);
  return {
    parts,
    ground: sheet(
      "ground",
      svg("path.soil", { d: `M${LEFT} ${TOP}H${RIGHT}V${BOTTOM}H${LEFT}Z`, fill: "#d9e3b5" }),
      svg("g.washes", districts.map(wash)),
      sea(plan),
      streets(plan),
      svg(
        "g",
        { stroke: INK },
        scenery.map((thing) =>
          thing.look ? svg("g", thing.look, thing.pen.shapes) : thing.pen.shapes,
        ),
      ),
      compass(),
    ),
    buildings: sheet("buildings", svg("g", { stroke: INK }, each("building"))),
    lights: sheet(
      "lights",
      glowOfLamps(),
      scenery.map((thing) => lightsOf(thing.pen)),
      each("lights"),
    ),
    names: sheet(
      "names",
      districts.map(({ name, x, y }) => svg("text.district", { x, y }, String(name))),
      each("name"),
    ),
  };
}

const nameOf = (site) => (site.ward > 1 ? site.name.replace(/ \d+$/, "") : String(site.name));

function partsOf(site) {
  const { x, y } = site;
  const pen = new Pen();
  drawSite(pen, site);
  return {
    building: placed(site, pen.shapes),
    lights: placed(site, lightsOf(pen, x)),
    name: !site.owner && svg("text.place", { x, y: y + 23 }, nameOf(site)),
  };
}

function districtsOf(plan, sites) {
  const members = Map.groupBy(
    sites.filter((site) => site.district),
    (site) => site.district,
  );
  return [...members].map(([name, within], index) => {
    const mean = (axis) => within.reduce((sum, site) => sum + site[axis], 0) / within.length;
    const middle = { x: mean("x"), y: mean("y") };
    const isGreen = within.filter((site) => site.kind === "nature").length > within.length / 2;
    const colour = WASHES[index % WASHES.length];
    return { name, within, colour, isGreen, ...clearingNear(middle, plan, sites, within) };
  });
}

/** The roomiest spot for a district's name. */
function clearingNear(middle, plan, sites, within) {
  const spots = Array.from({ length: 21 * 21 }, (_, n) => ({
    x: middle.x + ((n % 21) - 10) * 24,
    y: middle.y + (Math.floor(n / 21) - 10) * 18,
  }));
  const zoned = sites.filter((site) => site.district);
  const worth = (spot) => {
    const gaps = sites.map((site) =>
      Math.max(
        Math.abs(site.x - spot.x) - (site.owner ? 95 : 130),
        Math.abs(site.y - 18 - spot.y) - 54,
      ),
    );
    const inside = spot.y > 30 && spot.y < plan.shore(spot.x) - 20 && spot.x > 90;
    const ours = within.includes(nearest(spot, zoned));
    return Math.min(8, ...gaps) * 8 - distance(spot, middle) - (inside && ours ? 0 : 500);
  };
  return spots.map((spot) => [worth(spot), spot]).sort((a, b) => b[0] - a[0])[0][1];
}

function wash({ within, colour }) {
  const close = within.flatMap((a) =>
    within.filter((b) => distance(a, b) < 260).map((b) => `M${a.x} ${a.y - 14}L${b.x} ${b.y - 14}`),
  );
  return [190, 160, 130].map((width) =>
    stroke(close.join(""), colour, width, { "stroke-opacity": 0.42 }),
  );
}

function sea({ shore }) {
  const xs = Array.from({ length: (RIGHT - LEFT) / 8 + 1 }, (_, n) => LEFT + n * 8);
  const coast = (out) => trace(xs.map((x) => ({ x, y: shore(x) + out(x) })));
  const fill = (out, colour) =>
    svg("path", { d: `${coast(out)}V${BOTTOM}H${LEFT}Z`, fill: colour });
  const waves = spotsEvery(74)
    .filter(({ x, y }) => y > shore(x) + 46 && noise(x, y, 1) < 0.55)
    .map(({ x, y }) => `M${x} ${y}q5-5 10 0q5-5 10 0`);
  return [
    fill((x) => -15 - 52 * Math.exp(-(((x - 300) / 150) ** 2)), "#f2e4bb"),
    fill(() => 0, "#bfe0e0"),
    fill((x) => 20 + 5 * Math.sin(x / 61), "#a9d4da"),
    fill((x) => 54 + 11 * Math.sin(x / 97), "#98c9d5"),
    fill((x) => 116 + 18 * Math.sin(x / 140 + 1), "#8bc0d0"),
    stroke(
      coast(() => 0),
      "#a99770",
      1.4,
    ),
    stroke(
      coast(() => 6),
      "#fff",
      1.6,
      { "stroke-opacity": 0.75, "stroke-dasharray": "46 9 14 9" },
    ),
    stroke(waves.join(""), "#fff", 1.3, { "stroke-opacity": 0.5 }),
  ];
}

function streets(plan) {
  const all = (lane) =>
    plan.streets
      .filter((street) => street.lane === lane)
      .map((s) => trace(s.points))
      .join("");
  return [
    stroke(all(true), "#c8b68d", 8),
    stroke(all(false), "#c8b68d", 14),
    stroke(all(true), "#fbf4df", 6),
    stroke(all(false), "#fbf4df", 11.5),
  ];
}

function spotsEvery(gap) {
  const spots = [];
  for (let x = LEFT; x < RIGHT; x += gap) {
    for (let y = TOP; y < BOTTOM; y += gap) {
      spots.push({ x: x + noise(x, y, 2) * gap * 0.7, y: y + noise(x, y, 3) * gap * 0.7 });
    }
  }
  return spots;
}

/** Trees, boats and pale houses that are no places: they only fill the gaps. */
function sceneryOf(plan, sites, districts) {
  const isClear = ({ x, y }) =>
    districts.every((name) => Math.abs(name.x - x) > 112 || Math.abs(name.y + 8 - y) > 32) &&
    sites.every((site) => {
      const [across, above, below] = site.owner ? [34, 30, 34] : [site.indoor ? 62 : 84, 54, 56];
      return Math.abs(site.x - x) > across || y < site.y - above || y > site.y + below;
    });
  const zoned = sites.filter((site) => site.district);
  return spotsEvery(33).flatMap((spot) => {
    const { x, y } = spot;
    // Far from town, fewer trees do as well.
    const isFar = Math.abs(x - WIDTH / 2) > WIDTH * 0.62 || y < -180;
    if (isFar && noise(x, y, 7) < 0.6) return [];
    const [pen, luck, inland] = [new Pen(), noise(x, y, 4), plan.shore(x) - y];
    const neighbour = nearest(spot, zoned.length ? zoned : sites);
    const away = distance(spot, neighbour);
    const isRural = districts.find((each) => each.name === neighbour.district)?.isGreen;
    const wooded = Math.sin(x / 150 + 1) * Math.cos(y / 115) + Math.sin((x + y) / 260) * 0.5;
    if (inland < -80 && away > 120 && luck < 0.012) {
      pen.boat(x, y, luck < 0.006 ? WALL.red : "#3d6f99", luck < 0.008 ? WALL.white : WALL.rose);
    } else if (inland < 44 || !isClear(spot) || (away < 200 && plan.toStreet(spot) < 17)) {
      return [];
    } else if (away < 135 && !isRural && luck < 0.5 && plan.toStreet(spot) < 52) {
      const roof = ["#dfa588", "#aab4ba", "#d9b98c"][Math.floor(luck * 30) % 3];
      const top = luck < 0.22 ? "gable" : "ridge";
      pen.house({
        x,
        y,
        w: 17 + luck * 12,
        h: 13,
        wall: "#f7eedb",
        roof,
        top,
        windows: false,
        door: false,
      });
      pen.box(x, y - 4, 4, 5, "#a9b3b4", { stroke: "none" });
      if (luck < 0.3) pen.lights.push({ x: x - 2, y: y - 9, width: 4, height: 5 });
      return [{ x, y, pen, look: { stroke: "#b3a284", "stroke-width": 0.8 } }];
    } else if (luck > (away > 125 && wooded > 0.35 ? 0.3 : away < 135 ? 0.76 : 0.95)) {
      const size = 8 + noise(x, y, 5) * 5;
      if (away > 170 && noise(x, y, 6) < 0.45) pen.fir(x, y, size);
      else pen.tree(x, y, size, ["#92b474", "#a7c07c", "#7fa86e"][Math.floor(luck * 90) % 3]);
    } else if (luck < 0.14 && away > 110) {
      pen.line(`M${x - 4} ${y}l-2-4m6 4v-6m4 6l2-4`, "#a9bd83");
    }
    return pen.shapes.length ? [{ x, y, pen }] : [];
  });
}

function compass() {
  const point = (turn) =>
    svg(
      "g",
      { transform: `rotate(${turn})` },
      svg("path", { d: "M0-27L5-5L0 0Z", fill: "#3f7388" }),
      svg("path", { d: "M0-27L-5-5L0 0Z", fill: "#f4fbfb" }),
    );
  const ring = svg("circle", { r: 18, fill: "none", stroke: "#f4fbfb" });
  return placed({ x: 1290, y: 975 }, [ring, [0, 90, 180, 270].map(point)], { opacity: 0.85 });
}

function glowOfLamps() {
  const stop = (offset, opacity) =>
    svg("stop", { offset, "stop-color": "#ffc861", "stop-opacity": opacity });
  return [
    svg("radialGradient", { id: "glow" }, stop(0, 0.5), stop(0.45, 0.16), stop(1, 0)),
    svg("linearGradient", { id: "beam" }, stop(0.05, 0), stop(1, 0.55)),
  ];
}

function lightsOf(pen, salt = 0) {
  const lit = pen.lights.filter((light) => light.glow || noise(light.x, light.y, salt) < 0.8);
  return lit.map(({ x, y, width, height, glow = 15, beam }) => [
    svg("circle", { cx: x + width / 2, cy: y + height / 2, r: glow, fill: "url(#glow)" }),
    beam && svg("path", { d: `M0 ${y + 5}l-330 120l40 70Z`, fill: "url(#beam)" }),
    svg("rect", { x, y, width, height, fill: "#ffdc8a" }),
  ]);
}
