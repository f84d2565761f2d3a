// A drawing for each standard building, and one for each kind of place that a config may add.

import { noise } from "./layout.js";
import { OUTDOORS } from "./outdoors.js";
import { INK, ROOF, WALL, WATER } from "./pen.js";

const pick = (options, share) => options[Math.floor(share * options.length)];
const PAINTS = [WALL.cream, WALL.ochre, WALL.rose, WALL.blue, WALL.green, WALL.white];

const shop = (wall, roof, awning) => (pen) => {
  pen.house({ w: 46, h: 30, wall, roof });
  pen.awning(0, -13, 48, awning);
  pen.chimney(15, -42, 8, 5);
};

const hall = (wall, roof, domed) => (pen) => {
  if (domed) pen.dome(6, -34, 17, roof);
  pen.house({
    w: 68,
    h: 26,
    wall,
    roof: domed ? WALL.stone : roof,
    top: domed ? "flat" : "ridge",
    door: false,
    windows: false,
  });
  for (const x of [-26, 26]) pen.window(x, -8, 6, 12);
  pen.portico(34, 24, 4);
};

const shed = (wall, roof) => (pen) => {
  pen.house({ x: -14, w: 30, h: 22, wall, roof, top: "gable", door: false });
  pen.house({ x: 16, w: 30, h: 22, wall, roof, top: "gable", door: false, windows: false });
  pen.door(16, 0, 15, 16);
};

const works = (stacks) => (pen) => {
  for (let n = 0; n < stacks; n++) pen.chimney(24 - n * 15, -20, 44 - n * 9, 8);
  pen.house({ w: 66, h: 26, wall: WALL.brick, roof: ROOF.dark, top: "flat" });
  for (const x of [-33, -11, 11]) {
    pen.polygon([x, -26, x + 11, -34, x + 33, -44, x + 22, -37], ROOF.dark);
    pen.polygon([x, -26, x + 22, -37, x + 22, -26], WALL.brick);
  }
};

const belfry = (wall, roof) => (pen) => {
  pen.tower(3, -38, 11, 17, WALL.white, roof, 12);
  pen.oval(3, -50, 2.2, 2.6, INK);
  pen.house({ w: 60, h: 27, wall, roof });
};

const terrace = (one, other, roof) => (pen) => {
  pen.house({ x: -13, w: 26, h: 38, wall: one, roof, top: "gable", door: false });
  pen.house({ x: 13, w: 26, h: 27, wall: other, roof, top: "gable" });
};

const BY_DESIGN = {
  ...OUTDOORS,
  town_hall(pen) {
    pen.house({ w: 84, h: 28, wall: WALL.cream, roof: ROOF.tile, door: false });
    pen.lights = pen.lights.filter((light) => Math.abs(light.x + 2) > 14);
    pen.tower(0, 1, 20, 62, WALL.white, ROOF.copper, 22);
    pen.oval(0, -50, 6.5, 6.5, "#fff");
    pen.line("M0-54.500v4.500h3.500");
    pen.window(0, -22, 5, 10);
    pen.door(0, 1, 10, 15);
    pen.flag(2, -82, ROOF.tile);
  },
  bakery: shop(WALL.ochre, ROOF.tile, "#c8553d"),
  cafe: shop(WALL.rose, ROOF.slate, "#3f8574"),
  canteen: shop(WALL.cream, ROOF.dark, "#d9962b"),
  post_office: shop(WALL.red, ROOF.slate, "#3d6f99"),
  bank: hall(WALL.stone, ROOF.slate),
  exchange: hall(WALL.ochre, ROOF.dark),
  library: hall(WALL.rose, ROOF.copper, true),
  museum: hall(WALL.cream, ROOF.slate, true),
  gallery: hall(WALL.white, ROOF.copper),
  school: belfry(WALL.brick, ROOF.slate),
  lecture_hall: belfry(WALL.stone, ROOF.tile),
  print_shop: terrace(WALL.green, WALL.cream, ROOF.dark),
  records_office: terrace(WALL.stone, WALL.blue, ROOF.slate),
  guildhall: terrace(WALL.brick, WALL.ochre, ROOF.copper),
  net_loft: terrace(WALL.red, WALL.timber, ROOF.dark),
  fish_hall: shed(WALL.blue, ROOF.slate),
  warehouse: shed(WALL.red, ROOF.dark),
  workshop: shed(WALL.timber, ROOF.tile),
  foundry: works(2),
  police_station(pen) {
    pen.house({ w: 48, h: 28, wall: WALL.blue, roof: "#3f5878" });
    pen.box(0, -14, 20, 4, "#2f4f86");
    pen.flag(20, -44, "#2f4f86");
    pen.lamp(-31, 1);
  },
  tavern(pen) {
    pen.house({ w: 52, h: 28, wall: WALL.white, roof: ROOF.thatch });
    pen.line("M-26-15h52M-13-28v13M13-28v13M-26-20h-11", "#74523a", 1.6);
    pen.box(-33, -10, 7, 8, WALL.ochre);
    pen.chimney(18, -41, 9);
  },
  clinic(pen) {
    pen.house({ x: -20, w: 30, h: 18, wall: WALL.white, roof: ROOF.copper, door: false });
    pen.house({ x: 10, w: 34, h: 27, wall: WALL.white, roof: ROOF.copper, top: "gable" });
    pen.line("M10-36v9M5.500-31.500h9", "#2e8b6a", 3);
  },
  chapel(pen) {
    pen.house({ x: 12, w: 46, h: 20, wall: WALL.stone, roof: ROOF.slate, door: false });
    pen.tower(-19, 1, 17, 44, WALL.white, ROOF.slate, 32);
    pen.window(-19, -28, 5, 9);
    pen.door(-19, 1);
  },
  theatre(pen) {
    pen.house({ w: 54, h: 32, wall: "#a9566b", roof: ROOF.dark, top: "gable" });
    pen.awning(0, -13, 44, "#e0a83c");
    pen.oval(0, -38, 4, 4, WALL.ochre);
    for (const x of [-27, 29]) pen.flag(x, -32, WALL.ochre);
  },
  tea_house(pen) {
    pen.house({ w: 38, h: 18, wall: WALL.cream, roof: ROOF.copper, top: "flat" });
    pen.path("M-27-17q12-3 16-13h30q4 9 16 11Z", ROOF.copper);
    pen.box(4, -30, 20, 7, WALL.red);
    pen.path("M-13-36q12-3 17-13q5 10 17 13Z", ROOF.copper);
  },
  bathhouse(pen) {
    pen.house({ w: 56, h: 20, wall: WALL.white, roof: WALL.stone, top: "flat" });
    for (const [x, r] of [
      [-14, 8],
      [24, 8],
      [5, 13],
    ])
      pen.dome(x, -23, r, "#6db0c4");
  },
  observatory(pen) {
    pen.house({ w: 40, h: 20, wall: WALL.stone, roof: WALL.stone, top: "flat" });
    pen.line("M10-34l20-17", INK, 5);
    pen.dome(5, -23, 19, "#e9eef0");
    pen.line("M9-41q7 7 7 17", ROOF.slate, 4);
  },
  brickyard(pen) {
    for (const x of [-18, 12]) {
      pen.chimney(x, -34, 9, 9);
      pen.path(`M${x - 15} 0q-2-22 10-36h10q12 14 10 36Z`, WALL.brick);
      pen.window(x, 0, 7, 9);
    }
    pen.box(38, 0, 14, 8, ROOF.tile);
  },
  farm(pen) {
    pen.tower(30, -3, 14, 36, WALL.stone, ROOF.slate, 10);
    pen.house({
      w: 40,
      h: 22,
      wall: WALL.red,
      roof: ROOF.dark,
      top: "gable",
      door: false,
      windows: false,
    });
    pen.line("M-8 0v-15h16v15ZM-8-15l16 15M8-15l-16 15", WALL.white, 1.4);
    pen.window(0, -23);
    for (const x of [-48, -34]) pen.dome(x, 0, 8, ROOF.thatch);
  },
  tide_mill(pen) {
    pen.path("M26 4q40-6 62 18t60 22", "none", { stroke: WATER, "stroke-width": 17 });
    pen.house({ w: 38, h: 36, wall: WALL.white, roof: ROOF.tile, top: "gable" });
    pen.oval(31, -7, 13, 13, "none", { "stroke-width": 3, stroke: "#74523a" });
    pen.line("M18-7h26M31-20v26M22-16l18 18M40-16l-18 18", "#74523a", 1.5);
  },
  boatyard(pen) {
    pen.house({
      x: -12,
      w: 42,
      h: 22,
      wall: WALL.timber,
      roof: ROOF.slate,
      top: "gable",
      door: false,
    });
    pen.line("M26 2v-8M52 2v-8", INK, 2);
    pen.path("M18-19h46q-4 13-16 14h-22q-6-4-8-14Z", WALL.ochre);
    pen.line("M28-24v18M36-24v18M44-24v18M52-24v17", "#74523a");
  },
  lighthouse(pen) {
    for (const [x, r] of [
      [-24, 9],
      [26, 11],
      [12, 7],
    ])
      pen.dome(x, 4, r, "#b3ada2");
    pen.polygon([-13, 0, -8, -66, 8, -66, 13, 0], WALL.white);
    pen.polygon([-12, -14, -11, -27, 11, -27, 12, -14], ROOF.tile);
    pen.polygon([-10, -41, -9, -54, 9, -54, 10, -41], ROOF.tile);
    pen.box(0, -66, 23, 3, ROOF.dark);
    pen.box(0, -69, 12, 10, "#fbe6a8");
    pen.dome(0, -79, 8, ROOF.tile);
    pen.door();
    pen.lights.push({ x: -6, y: -79, width: 12, height: 10, glow: 70, beam: true });
  },
};

const BY_KIND = {
  home(pen, site) {
    const [wall, roof] = [
      pick(PAINTS, noise(site.x, site.y)),
      pick([ROOF.tile, ROOF.slate], noise(site.y, site.x)),
    ];
    pen.house({ w: 21, h: 15, wall, roof, top: "gable" });
  },
  square: BY_DESIGN.plaza,
  nature: BY_DESIGN.park,
  memorial: BY_DESIGN.cemetery,
  trade: BY_DESIGN.market,
  food: BY_DESIGN.bakery,
  finance: BY_DESIGN.bank,
  civic: BY_DESIGN.school,
  learning: BY_DESIGN.library,
  culture: BY_DESIGN.theatre,
  health: BY_DESIGN.clinic,
  industry: BY_DESIGN.foundry,
  harbour: BY_DESIGN.fish_hall,
};

function newBuilding(pen, site) {
  pen.house({ w: 46, h: 27, wall: pick(PAINTS, noise(site.x, site.y)), roof: ROOF.tile });
  pen.flag(18, -42, "#e0a83c");
}

export function drawSite(pen, site) {
  const own = (table, name) => Object.hasOwn(table, name) && table[name];
  (own(BY_DESIGN, site.design) || own(BY_KIND, site.kind) || newBuilding)(pen, site);
}
