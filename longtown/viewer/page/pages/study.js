// A study: a line for each run, and a link from each point to that run on that day.

import { ask, everyRow } from "../data/api.js";
import { html } from "../dom.js";
import { count, titled } from "../format.js";
import { card, menu, nothing } from "../parts/blocks.js";
import { metricCard, metricsIn } from "../parts/chart.js";
import { scriptedNote } from "../parts/figure.js";
import { runTable } from "../parts/runs.js";
import { linkTo } from "../route.js";

export const prepare = async ({ params: { study } }) => ({
  members: await everyRow((after) => ask("api/study", { study, after, limit: 1000 })),
});

export const version = ({ members }) => members.map((run) => [run.status, Math.floor(run.days)]);

export async function render({ params, members }) {
  const { study } = params;
  const metrics = await ask("internal/metrics", { study });
  const metric = metrics.find((each) => each.name === params.metric) ?? metricsIn(metrics)[0];
  const conditions = Map.groupBy(members, (run) => run.condition);
  const summary = `${count(members.length, "run")} in ${count(conditions.size, "condition")}. Select a point to open its run on that day. `;
  return html(
    "div.page",
    html(
      "header.title",
      html("p.eyebrow", "Study"),
      html("h1", study),
      html("p", summary, scriptedNote(members.flatMap((run) => run.models))),
    ),
    metric
      ? [
          html(
            "div.controls",
            menu(
              "Metric",
              "metric",
              metrics.map(({ name, family }) => [
                name,
                `${titled(family)}: ${titled(name).toLowerCase()}`,
              ]),
              metric.name,
            ),
          ),
          metricCard(metric, { study }, { height: 300 }),
        ]
      : nothing("No run of this study has finished a day yet. The chart appears when one does."),
    members.length > 0 && card("Outcomes", html("div.outcomes", [...conditions].map(outcomesOf))),
    members.length > 0 && card("Runs", runTable(members)),
  );
}

function outcomesOf([condition, runs]) {
  const byOutcome = Map.groupBy(runs, (run) => run.outcome ?? run.status);
  const seed = (run) =>
    html(
      "a",
      { href: linkTo("town", { run: run.name }), title: run.name, "aria-label": run.name },
      run.seed ?? "·",
    );
  return html(
    "section",
    html("h3", condition),
    [...byOutcome].map(([outcome, alike]) => [
      html("p", `${titled(outcome)}: ${alike.length} of ${runs.length}`),
      html("p.seeds", html("span", "Seeds"), alike.map(seed)),
    ]),
  );
}
