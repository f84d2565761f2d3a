// A table of runs.

import { html } from "../dom.js";
import { dollars, isScripted, number, titled } from "../format.js";
import { linkTo } from "../route.js";
import { statusBadge, table } from "./blocks.js";

export const playedBy = ({ models }) =>
  models.length && models.every(isScripted) ? "scripted agents" : models.join(", ") || "–";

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
    `${number(run.alive)} of ${number(run.agents)}`,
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
