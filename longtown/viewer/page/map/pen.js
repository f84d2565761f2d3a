// Drawing one building. The origin is its front door, and depth runs up and to the right.

import { svg } from "../dom.js";

export const INK = "#54463a";
export const WALL = {
  cream: "#fbf1da",
  white: "#fffcf3",
  stone: "#e2dac8",
  ochre: "#efc778",
  rose: "#edb7a2",
  brick: "#c47a5a",
  blue: "#aac6d4",
  green: "#b7cbae",
  timber: "#b58c62",
  red: "#b9523f",
};
export const ROOF = {
  tile: "#cd6844",
  slate: "#66798a",
  copper: "#6aa595",
  dark: "#5a5560",
  thatch: "#cfa75f",
};
export const WATER = "#9ccbd6";
const [BACK_X, BACK_Y] = [11, -8];

/** A shape with `opacity` is composited by itself, and thousands of those make every frame slow. */
const tinted = ({ opacity, ...rest }) => ({
  "fill-opacity": opacity,
  "stroke-opacity": opacity,
  ...rest,
});

export class Pen {
  shapes = [];
  lights = [];

  path(d, fill = "none", more = {}) {
    this.shapes.push(svg("path", { d, fill, ...tinted(more) }));
  }

  polygon(points, fill, more) {
    this.path(`M${points.join(" ")}Z`, fill, more);
  }

  line(d, stroke = INK, width = 1) {
    this.path(d, "none", { stroke, "stroke-width": width });
  }

  /** Standing on (x, y), and centred on x. */
  box(x, y, width, height, fill, more) {
    this.path(`M${x - width / 2} ${y}v${-height}h${width}v${height}Z`, fill, more);
  }

  oval(cx, cy, rx, ry, fill, more = {}) {
    this.shapes.push(svg("ellipse", { cx, cy, rx, ry, fill, ...tinted(more) }));
  }

  shaded(points, fill) {
    this.polygon(points, fill);
    this.polygon(points, "#2b2540", { opacity: 0.2, stroke: "none" });
  }

  window(x, y, width = 4.5, height = 6) {
    this.box(x, y, width, height, "#5d7686", { stroke: "none" });
    this.lights.push({ x: x - width / 2, y: y - height, width, height });
  }

  door(x = 0, y = 0, width = 8, height = 11) {
    const r = width / 2;
    this.path(`M${x - r} ${y}v${r - height}a${r} ${r} 0 0 1 ${width} 0V${y}Z`, "#74523a");
  }

  /** `top` is "ridge" (eaves to the street), "gable" or "flat". */
  house({ x = 0, y = 0, w, h, wall, roof, top = "ridge", door = true, windows = true }) {
    const [left, right, eave] = [x - w / 2, x + w / 2, y - h];
    const back = (px, py) => [px + BACK_X, py + BACK_Y];
    const cast = [left, y, left + 5, y + 3, right + 14, y + 3, right + 24, y - 7, right, y - 8];
    this.polygon(cast, "#3d4a2c", { opacity: 0.16, stroke: "none" });
    const side = [right, y, ...back(right, y), ...back(right, eave)];
    if (top === "ridge") {
      const peak = eave - Math.min(17, 8 + w / 6);
      this.shaded([...side, right + 6, peak, right, eave], wall);
      this.box(x, y, w, h, wall);
      this.polygon(
        [left - 2, eave + 1, right + 1, eave + 1, right + 7, peak, left + 4, peak],
        roof,
      );
      const course = (share) => `M${left + 6 * share} ${eave + (peak - eave) * share}h${w - 1}`;
      this.path(course(0.33) + course(0.66), "none", { opacity: 0.22 });
    } else if (top === "gable") {
      const peak = eave - Math.min(18, w * 0.45);
      this.shaded([...side, right, eave], wall);
      this.polygon([left - 2, eave, x, peak, ...back(x, peak), ...back(left - 2, eave)], roof);
      this.polygon([left, y, left, eave, x, peak, right, eave, right, y], wall);
      this.polygon([x, peak, ...back(x, peak), ...back(right + 2, eave), right + 2, eave], roof);
    } else {
      this.shaded([...side, right, eave], wall);
      this.box(x, y, w, h, wall);
      this.polygon([left, eave, right, eave, ...back(right, eave), ...back(left, eave)], roof);
    }
    if (windows) this.#windows(x, y, w, h, door);
    if (door) this.door(x, y, Math.min(8, w / 3.5), Math.min(11, h - 3));
  }

  #windows(x, y, w, h, door) {
    const columns = Math.max(2, Math.floor(w / 11));
    for (let sill = 5; sill + 8 <= h; sill += 12) {
      for (let column = 0; column < columns; column++) {
        const offset = ((column + 0.5) / columns - 0.5) * w * (columns > 2 ? 0.94 : 1.15);
        const blocked = door && sill === 5 && Math.abs(offset) < Math.min(7, w / 4);
        if (!blocked) this.window(x + offset, y - sill, w < 24 ? 3.5 : 4.5, w < 24 ? 4.5 : 6);
      }
    }
  }

  tower(x, y, w, h, wall, roof, spire = 20) {
    const [left, right, eave] = [x - w / 2, x + w / 2, y - h];
    this.shaded([right, y, right + 5, y - 4, right + 5, eave - 4, right, eave], wall);
    this.box(x, y, w, h, wall);
    this.shaded([right + 2, eave, right + 7, eave - 4, x + 2, eave - spire], roof);
    this.polygon([left - 2, eave, right + 2, eave, x + 2, eave - spire], roof);
  }

  portico(w, h, columns) {
    this.box(0, 0, w, h, "#8d8577");
    this.lights.push({ x: -3, y: -12, width: 6, height: 10 });
    for (let n = 0; n < columns; n++) {
      this.box(((w - 4) * n) / (columns - 1) - (w - 4) / 2, 0, 4, h, WALL.white);
    }
    this.polygon([-w / 2 - 3, -h, w / 2 + 3, -h, 0, -h - w / 3.6], WALL.white);
    this.box(0, 3, w + 6, 3, WALL.stone);
  }

  dome(x, y, r, fill) {
    this.path(`M${x - r} ${y}a${r} ${r} 0 0 1 ${2 * r} 0Z`, fill);
    this.path(`M${x + r * 0.35} ${y}q0 ${-r * 0.7} ${-r * 0.35} ${-r}`, "none", { opacity: 0.35 });
  }

  awning(x, y, w, colour) {
    const stripes = Math.round(w / 10) * 2 - 1;
    for (let n = 0; n < stripes; n++) {
      const [left, wide] = [x - w / 2 + (n * w) / stripes, w / stripes];
      const d = `M${left + 1} ${y - 7}h${wide}l-1 7a${wide / 2} 2 0 0 1 ${-wide} 0Z`;
      this.path(d, n % 2 ? WALL.white : colour, { "stroke-width": 0.5 });
    }
  }

  chimney(x, y, height, w = 6) {
    this.box(x, y, w, height, WALL.brick);
    for (const puff of [0, 1, 2]) {
      const [r, more] = [3 + puff * 1.7, { stroke: "none", opacity: 0.8 - puff * 0.2 }];
      this.oval(x + 2 + puff * 6, y - height - 5 - puff * 6, r + 1, r, "#fff", more);
    }
  }

  flag(x, y, colour) {
    this.line(`M${x} ${y}v-14`);
    this.path(`M${x} ${y - 14}q5-2 11 2q-6 1-11 4Z`, colour, { "stroke-width": 0.6 });
  }

  tree(x, y, r, leaf = "#86ab6c", fruit) {
    const soft = { stroke: "#55774c", "stroke-width": 0.8 };
    this.oval(x + r * 0.45, y, r * 0.95, r * 0.32, "#3d4a2c", { opacity: 0.16, stroke: "none" });
    this.line(`M${x} ${y}v${-r}`, "#7a5c40", 2);
    this.oval(x, y - r * 1.4, r, r * 0.98, leaf, soft);
    this.oval(x - r * 0.28, y - r * 1.68, r * 0.5, r * 0.44, "#fff", {
      opacity: 0.2,
      stroke: "none",
    });
    for (const [dx, dy] of fruit
      ? [
          [-4, 12],
          [3, 15],
          [2, 8],
        ]
      : []) {
      this.oval(x + dx, y - dy, 1.5, 1.5, fruit, { stroke: "none" });
    }
  }

  fir(x, y, r) {
    this.oval(x + r * 0.45, y, r * 0.8, r * 0.28, "#3d4a2c", { opacity: 0.16, stroke: "none" });
    this.line(`M${x} ${y}v-5`, "#7a5c40", 2);
    const half = [
      [0.8, 0.3],
      [0.32, 1.25],
      [0.58, 1.25],
      [0, 2.8],
    ];
    const outline = [...half, ...half.map(([dx, dy]) => [-dx, dy]).reverse()];
    const points = outline.flatMap(([dx, dy]) => [x + dx * r, y - dy * r]);
    this.polygon(points, "#5f9170", { stroke: "#446b54", "stroke-width": 0.8 });
  }

  boat(x, y, hull, sail) {
    this.path(`M${x - 20} ${y + 3}h14m5 2h22`, "none", { stroke: "#fff", opacity: 0.6 });
    if (sail) {
      this.path(`M${x + 1} ${y - 36}q13 14 14 28h-14Z`, sail);
      this.path(`M${x - 2} ${y - 30}l-12 22h12Z`, WALL.white);
    } else {
      this.box(x - 3, y - 5, 11, 8, WALL.white);
      this.window(x - 3, y - 8, 5, 3);
    }
    this.path(`M${x - 17} ${y - 6}h36l-7 8h-25Z`, hull);
  }

  planks(x, y, w, length) {
    this.box(x + 3, y + length + 4, w, length, "#2f5d70", { opacity: 0.22, stroke: "none" });
    for (let down = 14; down <= length; down += 22) {
      this.line(`M${x - w / 2 - 1} ${y + down}v8M${x + w / 2 + 1} ${y + down}v8`, INK, 2.4);
    }
    this.box(x, y + length, w, length, "#d3ae7c");
    const joints = Array.from({ length: length / 5 }, (_, n) => `M${x - w / 2} ${y + n * 5}h${w}`);
    this.path(joints.join(""), "none", { opacity: 0.3 });
  }

  lamp(x, y) {
    this.line(`M${x} ${y}v-15`, INK, 1.3);
    this.oval(x, y - 17, 2.2, 2.6, "#fbe6a8");
    this.lights.push({ x: x - 2, y: y - 19.5, width: 4, height: 5, glow: 30 });
  }
}
