// The daily indicators and the early-warning risk, as charts.

import { ask } from "../../data/api.js";
import { html } from "../../dom.js";
import { card, later, menu, nothing, prose } from "../../parts/blocks.js";
import { chart, familiesOf, metricCard, metricsIn } from "../../parts/chart.js";

export async function indicators({ run, params }) {
  const metrics = await ask("internal/metrics", { run: run.name });
  if (!metrics.length) {
    const isYoung = run.tick < run.ticks_per_day && run.status === "running";
    const why = isYoung
      ? "They appear as each day ends."
      : "`longtown metrics RUN` measures them; the viewer only reads.";
    return html("section.card", nothing(`No indicators are stored for this run. ${why}`));
  }
  const draw = (metric) => {
    const isSplit = params.by === "model" && metric.scopes.includes("model");
    const note = params.by === "model" && !isSplit && "all agents";
    return metricCard(metric, { run: run.name, scope: isSplit ? "model" : "world" }, { note });
  };
  return [
    html(
      "div.controls",
      menu("Family", "family", familiesOf(metrics), params.family),
      menu(
        "Lines",
        "by",
        [
          ["", "All agents"],
          ["model", "One for each model"],
        ],
        params.by,
      ),
      html("p.muted", "Select a point to open the run on that day."),
    ),
    html("div.charts", metricsIn(metrics, params.family).map(draw)),
    card("Early warning", later(ask("internal/risk", { run: run.name }).then(riskOf))),
  ];
}

function riskOf({ problem, outcome, collapse_day, cautions, alarms, spec }) {
  if (problem) return nothing(problem);
  const [first] = alarms;
  const question = `The risk of ${outcome}`;
  return [
    html("p.muted", `${question}, from what was known on each day.`),
    chart(() => spec, question),
    html(
      "p",
      first ? `The first alarm came on day ${first.day}: ${first.reasons}.` : "No alarm sounded.",
      collapse_day && ` It happened on day ${collapse_day}.`,
    ),
    cautions.map((caution) => html("p.problem", prose(caution))),
  ];
}
