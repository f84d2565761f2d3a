// An agent's figure. Its model sets both its colour and its outline.

import { html, svg } from "../dom.js";
import { isScripted } from "../format.js";
import { linkInRun } from "../route.js";

const BODIES = [
  "M2 24.500V17a7 7 0 0 1 14 0v7.500Z",
  "M1 24.500L9 7l8 17.500Z",
  "M2.500 11h13v13.500h-13Z",
  "M9 8l8 8.500L9 25l-8-8.500Z",
  "M1 11h16l-5.500 13.500h-5Z",
  "M9 10a7.300 7.300 0 1 0 .01 0Z",
  "M2 11h14l-4 6.500l4 7H2l4-7Z",
];
const FRAME = { viewBox: "0 0 18 26", "aria-hidden": "true" };

const colourOf = (run, model) => run.colours[model] ?? "#8b949e";

export function figure(run, model) {
  const index = Math.max(Object.keys(run.colours).indexOf(model), 0);
  return svg(
    "svg.figure",
    { ...FRAME, fill: colourOf(run, model) },
    svg("path", { d: BODIES[index % BODIES.length] }),
    svg("circle", { cx: 9, cy: 6, r: 4.6 }),
  );
}

const headstone = () =>
  svg(
    "svg.figure",
    { ...FRAME, fill: "#7d8188" },
    svg("path", { d: "M3 24.500V14a6 6 0 0 1 12 0v10.500ZM6.500 15h5M6.500 18.500h5" }),
  );

/** "dead", "banished" or "left town", for one who is gone. */
export const fateOf = ({ alive, exit }) => (alive === false ? (exit?.fate ?? "dead") : null);

/** The dead have a headstone, and those who went away a faded figure. */
export function likeness(run, agent) {
  const fate = fateOf(agent);
  if (fate === "dead") return headstone();
  const node = figure(run, agent.model);
  if (fate) node.setAttribute("opacity", 0.35);
  return node;
}

/** An agent's figure and name, as a link to its page. */
export function nameplate(run, cast, id, params = {}) {
  const agent = cast.get(id);
  return html(
    "a.nameplate",
    {
      href: linkInRun("agent", { run: run.name, agent: id, ...params }),
      "data-key": `agent ${id}`,
    },
    agent && likeness(run, agent),
    agent?.name ?? id,
  );
}

export function legend(run, cast) {
  const living = [...cast.values()].filter((agent) => agent.alive !== false);
  const models = Object.keys(run.colours);
  return html(
    "ul.legend",
    { "aria-label": "Living agents by model" },
    models.map((model) =>
      html(
        "li",
        figure(run, model),
        model,
        html("b", living.filter((a) => a.model === model).length),
      ),
    ),
  );
}

export const scriptedNote = (models) =>
  models.some(isScripted) &&
  html(
    "span.badge",
    { title: "They say nothing about any language model." },
    models.every(isScripted) ? "scripted agents" : "some scripted agents",
    models.some((model) => /^mock(\/|$)/.test(model)) && " (mock)",
  );
