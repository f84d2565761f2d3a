// A table of runs.

import { html } from "../dom.js";
import { dollars, isScripted, number, titled } from "../format.js";
import { linkTo } from "../route.js";
import { statusBadge, table } from "./blocks.js";

export function playedBy({ models }) {
  if (!models.length || !models.every(isScripted)) return models.join(", ") || "–";
  const mocks = models.filter((model) => model.startsWith("mock")).length;
  if (!mocks) return "scripted agents";
  return `${mocks < models.length ? "scripted agents and " : ""}mock models (with prompts)`;
}

/** Births can take the living past the number that began. */
export const aliveIn = ({ alive, agents }) =>
  alive > agents
    ? `${number(alive)} (from ${number(agents)})`
    : `${number(alive)} of ${number(agents)}`;

export function runTable(runs) {
  const inStudy = runs.some((run) => run.condition);
  const row = (run) => [
    [
      html("a.name", { href: linkTo("town", { run: run.name }) }, run.name),
      run.parent &&
        html(
          "a.aside",
          { href: linkTo("compare", { a: run.parent, b: run.name }) },
          `fork of ${run.parent}`,
        ),
    ],
    inStudy ? run.condition : run.scenario,
    statusBadge(run),
    playedBy(run),
    run.seed ?? "–",
    number(run.days),
    aliveIn(run),
    number(run.actions),
    dollars(run.cost_usd),
    titled(run.outcome ?? "–"),
  ];
  const second = inStudy ? "Condition" : "Scenario";
  return table(
    ["Run", second, "Status", "Played by", "Seed", "Days", "Alive", "Actions", "Cost", "Outcome"],
    runs.map(row),
  );
}
