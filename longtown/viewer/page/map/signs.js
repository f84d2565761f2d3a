// What is put on a place: a fire, a barrier, or blocks that agents have laid.

import { html, svg } from "../dom.js";

export function fire(place) {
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

export const barrier = (place) =>
  html("span.barrier", { title: `Closed ${place.closed_for}` }, "Closed");

export function blocks(laid) {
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
