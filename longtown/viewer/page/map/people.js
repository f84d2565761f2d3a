// The agents on the map: where each stands, and their walk from one tick to the next.

import { fill, html, isCalm } from "../dom.js";
import { minuteOf } from "../format.js";
import { fateOf, likeness } from "../parts/figure.js";
import { linkInRun } from "../route.js";
import { distance, HEIGHT, WIDTH, walk } from "./layout.js";

const translate = ({ x, y }) => `translate(${x}px, ${y}px)`;

export class People {
  node = html("div.people");
  #drawn = new Map();

  /** Returns the groups that stand together, each with its members and their spots. */
  place({ run, tick, cast }, plan, size, pace) {
    const here = [...cast.values()].filter((agent) => [null, "dead"].includes(fateOf(agent)));
    const groups = plan ? inTown(here, plan, size) : roundTable(here);
    const present = new Set();
    for (const { members, site } of groups) {
      for (const { agent, spot } of members) {
        present.add(agent.id);
        const drawn = this.#figureOf(run, agent, agent.asleep_until > minuteOf(run, tick));
        move(drawn, site, spot, isCalm() ? 0 : pace);
      }
    }
    for (const [id, { node }] of this.#drawn) {
      if (present.has(id)) continue;
      node.remove();
      this.#drawn.delete(id);
    }
    return groups;
  }

  spotOf(node) {
    return this.#drawn.get(node.dataset.agent).spot;
  }

  #figureOf(run, agent, asleep) {
    if (!this.#drawn.has(agent.id)) {
      const node = this.node.appendChild(html("a.person", { "data-agent": agent.id }));
      this.#drawn.set(agent.id, { node });
    }
    const drawn = this.#drawn.get(agent.id);
    const gone = agent.alive === false;
    const look = [agent.name, agent.model, gone ? "dead" : asleep && "asleep"]
      .filter(Boolean)
      .join(", ");
    if (look !== drawn.node.title) {
      fill(drawn.node, likeness(run, agent)).title = look;
      drawn.node.setAttribute("aria-label", look);
      drawn.node.classList.toggle("asleep", asleep && !gone);
    }
    drawn.node.href = linkInRun("agent", { run: run.name, agent: agent.id });
    return drawn;
  }
}

function move(drawn, site, spot, pace) {
  const { node, site: from, spot: start } = drawn;
  Object.assign(drawn, { site, spot });
  if (start && distance(start, spot) < 0.1) return;
  node.style.transform = translate(spot);
  node.style.zIndex = Math.round(spot.y) + 1000;
  drawn.walking?.cancel();
  if (!start || !pace) return;
  const points = [start, ...(from && site && from !== site ? walk(from, site) : []), spot];
  let walked = 0;
  const reached = points.map((point, n) => {
    walked += distance(point, points[n - 1] ?? point);
    return walked;
  });
  const frames = points.map((point, n) => ({
    transform: translate(point),
    offset: reached[n] / walked,
  }));
  drawn.walking = node.animate(frames, { duration: pace, easing: "ease-in-out" });
}

function inTown(everyone, plan, size) {
  const cemetery = [...plan.sites.values()].find((site) => site.kind === "memorial");
  const whereabouts = (agent) => {
    if (agent.alive === false) return cemetery && `${cemetery.id}\ngone`;
    return agent.place ?? `${agent.heading}\nroad`;
  };
  return [...Map.groupBy(everyone, whereabouts)].flatMap(([where, agents]) => {
    const [id, manner] = where?.split("\n") ?? [];
    const site = plan.sites.get(id);
    if (!site) return [];
    // A walker's records name only where the road leads.
    const anchor =
      manner === "road"
        ? (walk(site, plan.centre).at(7) ?? { x: site.x + 50, y: site.y + 10 })
        : { x: site.x, y: site.y + (manner === "gone" ? -5 : 6) };
    const across = Math.max(3, Math.ceil(Math.sqrt(agents.length * 2.2)));
    const members = agents.map((agent, n) => {
      const row = Math.floor(n / across);
      const inRow = Math.min(across, agents.length - row * across);
      const aside = (n % across) - (inRow - 1) / 2 + (row % 2 && inRow === across ? 0.5 : 0);
      return { agent, spot: { x: anchor.x + aside * 15 * size, y: anchor.y - row * 11 * size } };
    });
    return [{ site, members, anchor, gone: manner === "gone" }];
  });
}

/** Without a map, they sit in rings. */
function roundTable(agents) {
  const rings = Math.ceil(agents.length / 60);
  return agents.map((agent, n) => {
    const angle = Math.PI + (2 * Math.PI * n) / agents.length;
    const reach = 1 - (n % rings) * Math.min(0.16, 0.8 / rings);
    const spot = {
      x: WIDTH / 2 + 520 * reach * Math.cos(angle),
      y: HEIGHT / 2 + 40 + 330 * reach * Math.sin(angle),
    };
    return { members: [{ agent, spot }], anchor: spot };
  });
}
