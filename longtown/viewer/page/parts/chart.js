// Charts. The server writes each as Vega-Lite, and Vega is loaded when the first one is needed.

import { ask, load } from "../data/api.js";
import { fill, html } from "../dom.js";
import { titled } from "../format.js";

/** Drawn once it has a width, and again whenever that changes. */
export function chart(loadSpec, label, height = 150) {
  const node = html("div.chart", {
    role: "img",
    "aria-label": label,
    style: { "min-height": `${height + 44}px` },
  });
  node.append(html("p.nothing.loading", "Loading…"));
  let spec;
  let drawn;
  let drawnWidth;
  const watcher = new ResizeObserver(async ([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    if (!node.isConnected) {
      watcher.disconnect();
      drawn?.finalize();
    }
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    try {
      spec ??= loadSpec();
      const [given] = await Promise.all([spec, load(import("../vega.js"))]);
      if (width !== drawnWidth) return;
      drawn?.finalize();
      drawn = await draw(node, given, width, height);
    } catch (error) {
      fill(node, html("p.problem", error.message));
    }
  });
  watcher.observe(node);
  return node;
}

function draw(node, spec, width, height) {
  if (!JSON.stringify(spec).includes('"Value":')) {
    fill(node, html("p.nothing", "No day has a value."));
    return undefined;
  }
  const font = getComputedStyle(node).fontFamily;
  const legend = {
    ...spec.config.legend,
    orient: "bottom",
    columns: Math.max(1, Math.floor((width - 30) / 135)),
    labelLimit: width > 500 ? 260 : 115,
  };
  const config = { ...spec.config, font, legend, point: { ...spec.config.point, size: 38 } };
  const autosize = { type: "fit-x", contains: "padding" };
  // `ast` interprets expressions in place of compiling them, which the page's policy forbids.
  const options = {
    ast: true,
    renderer: "svg",
    actions: false,
    defaultStyle: false,
    tooltip: false,
  };
  return globalThis.vegaEmbed(node, { ...spec, config, autosize, width, height }, options);
}

/** `source` names the runs or the study, and the scope. */
export function metricCard(metric, source, { height, note } = {}) {
  const loadSpec = () => ask("internal/chart", { metric: metric.name, ...source });
  return html(
    "figure.card",
    html(
      "figcaption",
      html("h2", titled(metric.name), note && html("span.muted", ` (${note})`)),
      html("p", metric.description),
    ),
    chart(loadSpec, `${titled(metric.name)} by day`, height),
  );
}

/** The metrics of a family. The overview has those that the scenario names. */
export function metricsIn(metrics, family) {
  const chosen = metrics.filter((metric) => metric.family === family);
  if (chosen.length) return chosen;
  const headlines = metrics.filter((metric) => metric.charted);
  return headlines.length ? headlines : metrics.slice(0, 6);
}

export const familiesOf = (metrics) => [
  ["", "Overview"],
  ...[...new Set(metrics.map((metric) => metric.family))].map((name) => [name, titled(name)]),
];
