// A study: each condition's mean and interval, beside a point for each run that opens it.

import { ask, everyRow } from "../data/api.js";
import { html } from "../dom.js";
import { count, titled } from "../format.js";
import { card, menu, nothing, prose } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { scriptedNote } from "../parts/figure.js";
import { runTable } from "../parts/runs.js";
import { linkHere, linkTo, queryOf } from "../route.js";

const SUMMARIES = { total: "Total", final: "Final", highest: "Highest", lowest: "Lowest" };

export const prepare = async ({ params: { study } }) => ({
  members: await everyRow((after) => ask("api/study", { study, after, limit: 1000 })),
});

export const version = ({ members }) => members.map((run) => [run.status, Math.floor(run.days)]);

export async function render({ params: { study, metric, over }, members }) {
  const found = await ask("internal/study", { study, metric, over });
  const conditions = Map.groupBy(members, (run) => run.condition);
  const size = `${count(members.length, "run")} in ${count(found.conditions.length, "condition")}. `;
  const tests = prose("`longtown report` tests the differences between them. ");
  return html(
    "div.page",
    html(
      "header.title",
      html("p.eyebrow", "Study"),
      html("h1", study),
      html("p", size, tests, scriptedNote(members.flatMap((run) => run.models))),
    ),
    found.metric
      ? [controls(found), meansCard(study, found), found.course && courseCard(study, found)]
      : nothing("No run of this study has finished a day yet. The chart appears when one does."),
    members.length > 0 &&
      card(
        "Outcomes",
        html("p.muted", "Each share is of complete seeds, with its 95% interval."),
        html(
          "div.outcomes",
          [...conditions].map((each) => outcomesOf(each, found.shares)),
        ),
      ),
    members.length > 0 && card("Runs", runTable(members)),
  );
}

function controls(found) {
  const usual = ({ metric, over, title }) =>
    html(
      "a",
      {
        href: linkHere({ metric, over }),
        "aria-current": metric === found.metric && over === found.over && "true",
        "data-key": `measure ${over} ${metric}`,
      },
      title,
    );
  const metrics = found.metrics.map((m) => [m.metric, `${titled(m.family)}: ${m.title}`]);
  const days = Array.from({ length: found.days }, (_, n) => [
    n + 1,
    `${titled(found.unit)} ${n + 1}`,
  ]);
  const overs = [["", "Mean of the run"], ...Object.entries(SUMMARIES), ...days];
  return [
    html("nav.tabs.measures", { "aria-label": "The report's measures" }, found.usual.map(usual)),
    html(
      "div.controls",
      menu("Metric", "metric", metrics, found.metric, { over: found.over }),
      found.is_daily && menu("Taken as", "over", overs, found.over, { metric: found.metric }),
    ),
  ];
}

function downloads(study, { metric, over }, files) {
  const link = ([text, what, form]) =>
    Object.assign(html("a", { download: true, "data-key": `${what} ${form}` }, text), {
      href: `internal/study/download?${queryOf({ study, metric, over, what, form })}`,
    });
  return html("p.downloads", "Download", files.map(link));
}

const along = (share) => `${share * 100}%`;

function meansCard(study, found) {
  const point = ({ run, value, counted, at, lane }) =>
    html("a.point", {
      href: linkTo("town", { run, day: found.day }),
      title: `${run}: ${value}`,
      "aria-label": `${run}: ${value}${counted ? "" : ", not in the mean"}`,
      "data-counted": String(counted),
      "data-key": `point ${run}`,
      style: { left: along(at), "--lane": lane },
    });
  const row = ({ condition, colour, seeds, mean, interval, value, low, high, points }) => {
    const lanes = points.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    return html(
      "li",
      { style: { "--colour": colour } },
      html("h3", condition),
      html("p", html("b", mean), ` ${interval} `, html("span.muted", count(seeds, "seed"))),
      html(
        "div.strip",
        { style: { "--lanes": lanes } },
        found.ticks.map(({ at }) => html("span.rule", { style: { left: along(at) } })),
        low !== null &&
          html("span.interval", { style: { left: along(low), width: along(high - low) } }),
        value !== null && html("span.mean", { style: { left: along(value) } }),
        points.map(point),
      ),
    );
  };
  const tick = ({ at, text }) => html("span", { style: { left: along(at) } }, text);
  const axis = () => html("li.axis", { "aria-hidden": "true" }, html("div", found.ticks.map(tick)));
  const isOpen = found.conditions.some(({ points }) => points.some(({ counted }) => !counted));
  return html(
    "figure.card",
    html("figcaption", html("h2", found.title), html("p", found.description)),
    html("ul.means", axis(), found.conditions.map(row), found.conditions.length > 5 && axis()),
    html(
      "p.muted",
      "Means over complete seeds, with 95% intervals. Each point opens its run, and points that would hide each other are stacked. ",
      isOpen && "A hollow point is not in the mean: it failed, or its seed is unfinished. ",
      found.conditions.some(({ low }) => low === null) && found.withheld,
    ),
    downloads(study, found, [
      ["Means (CSV)", "means", "csv"],
      ["Runs (CSV)", "runs", "csv"],
      ["SVG", "means", "svg"],
      ["PDF", "means", "pdf"],
    ]),
  );
}

function courseCard(study, found) {
  const { course, conditions, unit } = found;
  const title = `${found.metrics.find(({ metric }) => metric === found.metric).title} by ${unit}`;
  const key = ({ condition, colour }) => html("li", { style: { "--colour": colour } }, condition);
  const panel = ({ condition }) => {
    const values = course.data.values.filter((row) => row.condition === condition);
    const own = () => structuredClone({ ...course, data: { values } });
    return html("section", html("h3", condition), chart(own, `${title}: ${condition}`, 90));
  };
  return html(
    "figure.card",
    html(
      "figcaption",
      html("h2", title),
      html(
        "p",
        "Means over complete seeds. The 95% bands are cut off at twice the largest mean, and missing where an interval is withheld.",
      ),
    ),
    found.in_one_chart
      ? [chart(() => course, title, 240), html("ul.key", conditions.map(key))]
      : html("div.panels", conditions.map(panel)),
    downloads(study, found, [
      ["CSV", "course", "csv"],
      ["SVG", "course", "svg"],
      ["PDF", "course", "pdf"],
    ]),
  );
}

function outcomesOf([condition, runs], shares) {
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
    [...byOutcome].map(([outcome, alike]) => {
      const share = shares.find((each) => each.condition === condition && each.ending === outcome);
      return [
        html(
          "p",
          `${titled(outcome)}: ${alike.length} of ${runs.length}`,
          share && html("span.muted", ` · ${share.text}`),
        ),
        html("p.seeds", html("span", "Seeds"), alike.map(seed)),
      ];
    }),
  );
}
