// Drawings of the places that have no roof.

import { INK, ROOF, WALL, WATER } from "./pen.js";

const SOFT = { stroke: "#7f9c64" };

function stall(pen, x, y, colour) {
  pen.line(`M${x - 11} ${y}v-16M${x + 11} ${y}v-16`);
  pen.box(x, y, 22, 6, WALL.timber);
  pen.awning(x, y - 14, 27, colour);
}

function sheep(pen, x, y) {
  pen.line(`M${x - 3} ${y}v-4M${x + 3} ${y}v-4`);
  pen.oval(x, y - 6, 6, 4, "#fff", { "stroke-width": 0.6 });
  pen.oval(x + 6, y - 8, 2.2, 2, INK);
}

export const OUTDOORS = {
  plaza(pen) {
    pen.oval(0, -10, 60, 33, "#f3e7c9", { stroke: "#c9b68c" });
    pen.oval(0, -10, 44, 23, "none", { stroke: "#d8c7a0", "stroke-dasharray": "4 4" });
    pen.oval(0, -20, 17, 8, WALL.stone);
    pen.oval(0, -21, 13, 5.5, WATER, { "stroke-width": 0.5 });
    pen.line("M0-21v-15", WALL.white, 3);
    pen.line("M0-36q-8-7-10 12M0-36q8-7 10 12", "#7dbacb", 1.4);
    pen.lamp(-46, -16);
    pen.lamp(46, -16);
  },
  market(pen) {
    pen.oval(0, -9, 56, 24, "#f3e7c9", { stroke: "#c9b68c" });
    stall(pen, 0, -18, "#3f8574");
    stall(pen, -30, -5, "#c8553d");
    stall(pen, 30, -5, "#d9962b");
  },
  pier(pen) {
    pen.planks(0, -78, 20, 82);
    pen.planks(0, -12, 74, 20);
    pen.lamp(-32, -8);
    pen.lamp(32, -8);
    pen.boat(-46, -32, WALL.red);
    pen.boat(68, 4, "#3d6f99", WALL.ochre);
  },
  docks(pen) {
    pen.planks(0, -4, 104, 36);
    for (const [x, y, fill] of [
      [-38, 0, WALL.red],
      [-23, 0, WALL.blue],
      [-31, -10, WALL.ochre],
    ]) {
      pen.box(x, y, 14, 10, fill);
    }
    pen.line("M22 4l6-50l7 50M24-12h9M26-28h5M12-40l50-16M28-46l-2-12l36 2", "#b8562f", 2.2);
    pen.line("M61-56v22");
    pen.box(61, -25, 10, 9, WALL.timber);
    pen.path("M-40 50h96l-12 17h-76Z", "#34495e");
    pen.box(-20, 50, 24, 12, WALL.white);
    pen.box(-20, 38, 7, 9, ROOF.tile);
    for (const x of [-26, -15]) pen.window(x, 46, 4, 4);
    for (const x of [8, 25]) pen.box(x, 50, 16, 8, x > 10 ? WALL.green : WALL.ochre);
  },
  ferry_landing(pen) {
    pen.planks(0, 0, 18, 58);
    pen.house({ x: -26, y: -2, w: 24, h: 15, wall: WALL.white, roof: "#3d6f99" });
    pen.lamp(15, 0);
    pen.box(46, 52, 42, 11, WALL.white);
    pen.box(46, 41, 7, 9, WALL.ochre);
    for (const x of [32, 41, 50, 59]) pen.window(x, 49, 5, 5);
    pen.path("M14 52h66l-8 11h-52Z", "#3f8574");
  },
  beach(pen) {
    for (const [x, wall] of [
      [-44, WALL.blue],
      [-25, WALL.rose],
      [-6, WALL.ochre],
    ]) {
      pen.house({ x, y: -8, w: 14, h: 13, wall, roof: WALL.white, top: "gable", windows: false });
    }
    pen.line("M36 4l-3-20");
    pen.path("M20-13q10-17 26-5Z", ROOF.tile);
  },
  park(pen) {
    pen.oval(0, -14, 72, 38, "#bcd69a", SOFT);
    pen.path("M-44-14q0-15 24-14t28 6t-8 15t-44-7Z", WATER, { stroke: "#76aebb" });
    for (const [x, y, r] of [
      [-34, -38, 10],
      [4, -42, 12],
      [-60, -12, 10],
    ])
      pen.tree(x, y, r);
    pen.line("M26-10v-14M36-8v-16M46-10v-14", INK, 1.5);
    pen.oval(36, -9, 14, 4, WALL.white);
    pen.path("M20-23q12-5 16-15q4 10 16 15Z", ROOF.copper);
  },
  common(pen) {
    pen.oval(0, -14, 70, 34, "#c6dca2", {
      stroke: "#a08a62",
      "stroke-dasharray": "1.500 6",
      "stroke-width": 4,
    });
    pen.tree(-30, -24, 15);
    for (const [x, y] of [
      [8, -26],
      [36, -16],
      [-44, -4],
      [22, -4],
    ])
      sheep(pen, x, y);
  },
  allotments(pen) {
    for (const [x, y] of [
      [-46, -24],
      [-6, -24],
      [-54, -4],
      [-14, -4],
    ]) {
      pen.polygon([x, y, x + 34, y, x + 40, y - 16, x + 6, y - 16], "#b99468", {
        stroke: "#8f6f4c",
      });
      const rows = `M${x + 5} ${y - 4}h27M${x + 8} ${y - 11}h27`;
      pen.path(rows, "none", { stroke: "#6f9f55", "stroke-width": 4, "stroke-dasharray": "0 6" });
    }
    pen.house({ x: 42, y: -4, w: 17, h: 13, wall: WALL.green, roof: ROOF.dark, windows: false });
  },
  orchard(pen) {
    for (let n = 0; n < 11; n++) {
      const row = Math.floor(n / 4);
      pen.tree((n % 4) * 25 - 30 - row * 6, row * 19 - 42, 9, "#97b86f", "#d0503a");
    }
  },
  cemetery(pen) {
    pen.polygon([-50, 0, 42, 0, 54, -38, -38, -38], "#c3d3a6", {
      stroke: "#a39c8c",
      "stroke-width": 3,
    });
    pen.fir(-36, -28, 10);
    pen.fir(44, -28, 10);
    pen.polygon([0, -22, 2, -46, 5, -50, 8, -46, 10, -22], WALL.stone);
  },
};
