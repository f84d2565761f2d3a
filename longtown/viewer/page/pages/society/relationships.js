// Who trusts whom. Agents keep their seats on a ring, so that only the ties move with time.

import { stateAt } from "../../data/api.js";
import { html, svg } from "../../dom.js";
import { inWard, number } from "../../format.js";
import { card, shortList, wardMenu, wardOf } from "../../parts/blocks.js";
import { legend, likeness, nameplate } from "../../parts/figure.js";
import { linkInRun } from "../../route.js";

const RADIUS = 235;
const MAX_AGENTS = 100;
const MAX_TIES = 160;

export async function relationships({ run, tick, params }) {
  const ward = wardOf(params);
  const { cast, bond, wards } = await stateAt(run, tick, { kind: ["bond"], ward });
  const everyone = [...cast.values()];
  const agents = everyone
    .slice(0, MAX_AGENTS)
    .sort((a, b) => String(a.model).localeCompare(b.model));
  const angles = new Map(
    agents.map((agent, n) => [agent.id, (2 * Math.PI * (n + 0.5)) / agents.length - Math.PI / 2]),
  );
  const felt = bond.filter((tie) => tie.trust);
  const drawn = felt
    .filter((tie) => angles.has(tie.agent) && angles.has(tie.other))
    .sort((a, b) => Math.abs(b.trust) - Math.abs(a.trust))
    .slice(0, MAX_TIES)
    .reverse();
  const ranked = felt.toSorted((a, b) => b.trust - a.trust);
  const listed = async (title, ties, empty, size = 5) => {
    const draw = (tie) => tieLine(run, cast, tie);
    return card(title, await shortList(title, ties, size, draw, { empty, list: html("ul.bonds") }));
  };
  if (!bond.some((tie) => "trust" in tie) && !run.has_map) {
    const empty = "This run records no trust or relationships up to this moment.";
    return listed(
      bond.length ? "Relationships, for which no trust is recorded" : "Relationships",
      bond,
      empty,
      50,
    );
  }
  const cut = [
    everyone.length > agents.length &&
      ` It has the first ${agents.length} of ${everyone.length} agents.`,
    felt.length > drawn.length &&
      ` The strongest ${drawn.length} of ${number(felt.length)} ties are drawn, and the lists have all.`,
  ];
  return [
    wards > 1 && html("div.controls", wardMenu(wards, ward)),
    html(
      "div.columns.wide-first",
      html(
        "figure.card",
        graph(run, agents, angles, drawn),
        html(
          "figcaption",
          html(
            "p",
            "An arrow runs from an agent to one it trusts (solid) or distrusts (dashed). Thicker is stronger.",
            cut,
          ),
        ),
        legend(run, cast),
      ),
      html(
        "div",
        await listed(
          "Most trust",
          ranked.filter((tie) => tie.trust > 0),
          `Nobody${inWard(wards)} trusts anyone at this moment.`,
        ),
        await listed(
          "Most distrust",
          ranked.filter((tie) => tie.trust < 0).reverse(),
          `Nobody${inWard(wards)} distrusts anyone at this moment.`,
        ),
      ),
    ),
  ];
}

const tieLine = (run, cast, { agent, other, trust, kind }) =>
  html(
    "li.row",
    html(
      "span",
      nameplate(run, cast, agent),
      html("span.muted", " → "),
      nameplate(run, cast, other),
    ),
    html("span.muted", `${kind} `, trust && html("b", trust > 0 ? `+${trust}` : `−${-trust}`)),
  );

function graph(run, agents, angles, ties) {
  const at = (id, radius) => [radius * Math.cos(angles.get(id)), radius * Math.sin(angles.get(id))];
  const arrows = ties.map((tie) =>
    arrow(tie, at(tie.agent, RADIUS - 22), at(tie.other, RADIUS - 22)),
  );
  const light = (id) => () => {
    for (const [n, tie] of ties.entries()) {
      arrows[n].classList.toggle("faint", Boolean(id) && tie.agent !== id && tie.other !== id);
    }
  };
  const size = agents.length > 24 ? 0.9 : 1.4;
  const seat = (agent) => {
    const [x, y] = at(agent.id, RADIUS);
    const box = { x: x - 9 * size, y: y - 13 * size, width: 18 * size, height: 26 * size };
    const degrees = (angles.get(agent.id) * 180) / Math.PI;
    const [nameX, nameY] = at(agent.id, RADIUS + 20 * size);
    const turn = agents.length > 24 ? degrees - (x < 0 ? 180 : 0) : 0;
    const name = {
      transform: `translate(${nameX} ${nameY}) rotate(${turn})`,
      "text-anchor": x < -1 ? "end" : "start",
      dy: 5,
    };
    const [on, off] = [light(agent.id), light()];
    return svg(
      "a",
      {
        href: linkInRun("agent", { agent: agent.id }),
        onpointerenter: on,
        onfocus: on,
        onpointerleave: off,
        onblur: off,
        "data-key": `seat ${agent.id}`,
      },
      svg("svg", box, likeness(run, agent)),
      svg("text", name, String(agent.name)),
    );
  };
  return svg(
    "svg.graph",
    { viewBox: "-370 -315 740 630", role: "group", "aria-label": "Trust between agents" },
    arrows,
    agents.map(seat),
  );
}

function arrow({ agent, other, trust, kind }, [x1, y1], [x2, y2]) {
  // Bowed towards the middle, and to one side so that the two directions do not overlap.
  const [cx, cy] = [(x1 + x2) * 0.32 - (y2 - y1) * 0.08, (y1 + y2) * 0.32 + (x2 - x1) * 0.08];
  const strength = Math.abs(trust) / 100;
  const heading = (Math.atan2(y2 - cy, x2 - cx) * 180) / Math.PI;
  const short = (from, to) => to + ((from - to) * 8) / Math.hypot(x2 - cx, y2 - cy);
  return svg(
    trust < 0 ? "g.tie.against" : "g.tie",
    { opacity: 0.3 + 0.6 * strength },
    svg("title", `${agent} → ${other}: ${kind}, trust ${trust}`),
    svg("path.shaft", {
      d: `M${x1} ${y1}Q${cx} ${cy} ${short(cx, x2)} ${short(cy, y2)}`,
      "stroke-width": 0.8 + 3 * strength,
    }),
    svg("path.head", { d: "M0 0l-9-4v8Z", transform: `translate(${x2} ${y2}) rotate(${heading})` }),
  );
}
