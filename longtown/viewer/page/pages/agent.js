// One agent as it was at a moment; with none named, everyone.

import { pagesOf, stateAt } from "../data/api.js";
import { html } from "../dom.js";
import { asText, count, minuteOf, momentOf, number, titled } from "../format.js";
import {
  absent,
  card,
  facts,
  meter,
  nothing,
  notice,
  pagedList,
  shortList,
  tabs,
  wardMenu,
  wardOf,
} from "../parts/blocks.js";
import { actionLine } from "../parts/events.js";
import { fateOf, likeness, nameplate } from "../parts/figure.js";
import { fileCard } from "../parts/picture.js";
import { linkInRun, linkToWhy } from "../route.js";

const NEEDS = ["energy", "knowledge", "influence"];
const OWN_KINDS = ["persona", "account", "bond", "beliefs", "shelf", "file", "answer", "standing"];
const TABS = {
  actions: "Actions",
  episodes: "Episodic memory",
  reflections: "Reflective memory",
  diary: "Diary",
  files: "Files",
};
const AT_ONCE = 200;
const CONDITIONS = { jailed: "In jail", injured: "Injured", afraid: "Frightened" };
const NOT_LISTED = "id name seat role model exit place skills wake_at wake_on read_upto".split(" ");

export const isTimed = () => true;

export async function render(context) {
  const { run, tick, params } = context;
  if (!params.agent) return everyone(context);
  const own = await stateAt(run, tick, { kind: OWN_KINDS, agent: params.agent });
  const agent = own.cast.get(params.agent);
  if (!agent) {
    const back = html("a.button", { href: linkInRun("agent") }, "See who is");
    return notice(
      `${params.agent} is not here`,
      "No agent has that id at this moment. A newcomer may arrive later.",
      back,
    );
  }
  const tab = Object.hasOwn(TABS, params.tab) ? params.tab : "actions";
  const [around, list] = await Promise.all([
    stateAt(run, tick, { kind: ["place"], ward: agent.ward }),
    listOf(tab, context, own),
  ]);
  const beliefs = own.beliefs[0]?.held ?? [];
  return html(
    "div.page",
    html(
      "header.title.portrait",
      likeness(run, agent),
      html(
        "div",
        html("p.eyebrow", [agent.role, agent.model].filter(Boolean).join(" · ")),
        html("h1", String(agent.name)),
        html("p", [own.persona[0]?.personality]),
        Boolean(own.persona[0]?.goal) && html("p", `Private goal: ${own.persona[0].goal}`),
      ),
    ),
    agent.exit &&
      html(
        "p.problem",
        `${momentOf(run, agent.exit.tick)}: ${agent.exit.text} `,
        html("a", { href: linkToWhy("event", agent.exit) }, "See why"),
      ),
    conditionsOf(context, agent, own.standing[0]).map((text) => html("p.problem", `${text}.`)),
    html(
      "div.columns",
      html(
        "div",
        card(
          momentOf(run, tick),
          standingOf(context, agent, around.place, own.answer[0], own.account[0]),
          needsOf(context, agent),
        ),
        beliefs.length > 0 &&
          card(
            "Core beliefs",
            beliefs.map((text) => html("blockquote", String(text))),
          ),
        card("Relational memory", bondsOf(run, own.bond, around.cast)),
      ),
      html("section.card", tabs("tab", TABS, tab), list),
    ),
  );
}

async function everyone({ run, tick, params }) {
  const ward = wardOf(params);
  const { cast, place, wards, standing } = await stateAt(run, tick, {
    kind: ["place", "standing"],
    ward,
  });
  const standings = new Map(standing.map((each) => [each.id, each]));
  const tile = (agent) =>
    html(
      "li.tile",
      nameplate(run, cast, agent.id),
      html("span", [agent.role, agent.model].filter(Boolean).join(" · ")),
      html(
        "span",
        [whereIs(agent, place), "credits" in agent && count(agent.credits, "credit")]
          .filter(Boolean)
          .join(" · "),
      ),
      conditionsOf({ run, tick }, agent, standings.get(agent.id)).map((text) => html("span", text)),
      needsOf({ run, tick }, agent, ["energy"]),
    );
  const where = wards > 1 ? ` in ward ${ward} of ${wards}` : "";
  return html(
    "div.page",
    html(
      "header.title",
      html("h1", "Agents"),
      html(
        "p",
        `${count(cast.size, "agent")}${where}, as of ${momentOf(run, tick).toLowerCase()}.`,
      ),
    ),
    wards > 1 && html("div.controls", wardMenu(wards, ward)),
    await shortList("agents", [...cast.values()], AT_ONCE, tile, { list: html("ul.tiles") }),
  );
}

function conditionsOf({ run, tick }, agent, standing) {
  return Object.entries(CONDITIONS).flatMap(([name, text]) => {
    const minutes = standing?.[`${name}_until`] - minuteOf(run, tick);
    return agent.alive && minutes > 0 ? `${text} for another ${number(minutes / 60)} h` : [];
  });
}

function whereIs(agent, places) {
  const name = (id) => places.find((place) => place.id === id)?.name ?? id;
  if (agent.alive === false) return titled(fateOf(agent));
  return agent.heading ? `On the way to ${name(agent.heading)}` : name(agent.place);
}

function standingOf({ run, tick }, agent, places, answer, account) {
  if (!("credits" in agent)) {
    const own = Object.entries({ ...agent, ...answer }).filter(
      ([key]) => !NOT_LISTED.includes(key),
    );
    const given = own.map(([key, value]) => [titled(key), asText(value)]);
    return given.length ? facts(given) : nothing("This run records no state for its agents.");
  }
  const isAsleep = agent.alive && agent.asleep_until > minuteOf(run, tick);
  return facts([
    ["Where", whereIs(agent, places), isAsleep && ", asleep"],
    ["Credits", number(agent.credits)],
    ["In the bank", number(agent.deposit)],
    account?.meals > 0 && ["Packed meals", number(account.meals)],
    agent.mood && ["Mood", agent.mood],
  ]);
}

function needsOf({ run, tick }, agent, needs = NEEDS) {
  return needs
    .filter((need) => agent.alive && `${need}_until` in agent)
    .map((need) => {
      const hours = (agent[`${need}_until`] - minuteOf(run, tick)) / 60;
      const share = hours / run.settings[`rules.needs.${need}_hours`];
      const reading =
        hours > 0 ? `${Math.ceil(hours)} h left` : `at zero for ${Math.floor(-hours)} h`;
      return meter(titled(need), share, reading, share < 0.25 ? "low" : "plain");
    });
}

function bondsOf(run, bonds, cast) {
  const bond = ({ other, kind, trust, reason, history = [] }) =>
    html(
      "li",
      html(
        "div.row",
        nameplate(run, cast, other),
        html(
          "span.muted",
          String(kind),
          trust !== undefined && [
            " · trust ",
            html("b", trust > 0 ? `+${trust}` : String(trust).replace("-", "−")),
          ],
        ),
      ),
      html(
        "span.trust",
        html("span", {
          "data-kind": trust < 0 ? "against" : "for",
          style: { width: `${Math.abs(trust ?? 0) / 2}%` },
        }),
      ),
      html("p.muted", [reason && `“${reason}” `, history.at(-1)]),
    );
  const strongest = bonds.toSorted((a, b) => b.trust - a.trust);
  return bonds.length
    ? html("ul.bonds", strongest.map(bond))
    : absent(run, "It has no opinion of anyone yet.");
}

function listOf(tab, { run, tick, params: { agent } }, own) {
  const latest = (table, kind) =>
    pagesOf(run, table, { agent, kind, last_tick: tick, order: "newest", limit: 30 });
  const [shelf] = own.shelf;
  const memory = (row) => {
    const isArchived = shelf && row.id < shelf.since && !shelf.kept.includes(row.id);
    const notes = [
      row.kind,
      `importance ${row.importance}`,
      isArchived && "archived",
      row.sources && `rests on ${count(row.sources.length, "episode")}`,
    ];
    const told = html(
      "span.told",
      row.text,
      html("span.result", notes.filter(Boolean).join(" · ")),
    );
    return html("li", html("div.line", html("time", momentOf(run, row.tick)), told));
  };
  const entry = (row) =>
    html(
      "li",
      html(
        "a.line",
        { href: linkToWhy("event", row), "data-key": `diary ${row.id}` },
        html("time", momentOf(run, row.tick)),
        html("span.told.written", String(row.data.words)),
      ),
    );
  return {
    actions: () =>
      pagedList(
        latest("actions"),
        (row) => actionLine(run, row, { named: false }),
        "It has done nothing yet.",
      ),
    episodes: () =>
      pagedList(
        latest("memories", ["episode", "deed", "note"]),
        memory,
        "No memory is recorded up to here.",
      ),
    reflections: () =>
      pagedList(
        latest("memories", ["reflection", "summary"]),
        memory,
        "No reflection is recorded up to here. Agents reflect as each day ends.",
      ),
    diary: () => pagedList(latest("events", "diary"), entry, "No diary is recorded up to here."),
    files: () =>
      own.file.length
        ? html(
            "div.files",
            own.file.map((file) => fileCard(file)),
          )
        : absent(run, "It has no files or pictures."),
  }[tab]();
}
