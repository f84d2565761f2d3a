// The bar at the top, and the line beneath it that explains a run's status.

import { isStatic } from "../data/api.js";
import { fill, html, svg } from "../dom.js";
import { linkInRun, linkTo } from "../route.js";
import { prose, statusBadge } from "./blocks.js";
import { scriptedNote } from "./figure.js";

const PAGES = {
  town: "Town",
  transcript: "Transcript",
  agent: "Agents",
  society: "Society",
  search: "Search",
  compare: "Compare",
};
const root = document.documentElement;

function remembered(theme) {
  try {
    if (theme) localStorage.setItem("longtown-theme", theme);
    return localStorage.getItem("longtown-theme");
  } catch {
    return theme;
  }
}

function switchTheme() {
  const isDark =
    (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) ===
    "dark";
  root.dataset.theme = remembered(isDark ? "light" : "dark");
}

if (remembered()) root.dataset.theme = remembered();

const themeButton = html(
  "button.icon",
  {
    onclick: switchTheme,
    "aria-label": "Switch between light and dark",
    title: "Light or dark",
    "data-key": "theme",
  },
  svg(
    "svg",
    { viewBox: "0 0 20 20" },
    svg("path", {
      "fill-rule": "evenodd",
      d: "M10 2a8 8 0 1 0 0 16a8 8 0 0 0 0-16Zm0 1.600a6.400 6.400 0 0 1 0 12.800Z",
    }),
  ),
);
const home = html(
  "a.brand",
  { href: "#/", "data-key": "home" },
  html("img", { src: "icon.svg", alt: "" }),
  html("span", "Longtown"),
);
const runPart = html("div.run");
let shownRun;
const links = Object.entries(PAGES).map(([page, label]) => [page, html("a", label)]);
const nav = html(
  "nav.pages",
  { "aria-label": "Views of this run" },
  links.map(([, link]) => link),
);
fill(document.getElementById("header"), home, runPart, nav, themeButton);

/** Only on a change: with the time bar's, this would have the whole window drawn again. */
function showRun(run) {
  const described = JSON.stringify(run ?? null);
  if (described === shownRun) return;
  shownRun = described;
  fill(
    runPart,
    run && [
      html("b", { title: run.name }, run.name),
      statusBadge(run),
      scriptedNote(Object.keys(run.colours)),
      run.studies
        .slice(0, 1)
        .map((name) =>
          html(
            "a.badge.study",
            { href: linkTo("study", { study: name }), "data-key": "study" },
            `study: ${name}`,
          ),
        ),
    ],
  );
}

export function showHeader(run, current) {
  nav.hidden = !run;
  showRun(run);
  for (const [page, link] of run ? links : []) {
    const isCompare = page === "compare";
    link.hidden = (isCompare && !run.compare) || (page === "town" && !run.has_map);
    link.href = isCompare ? linkTo(page, run.compare ?? {}) : linkInRun(page, { run: run.name });
    link.ariaCurrent = page === current ? "page" : null;
  }
  showBanner(run && [explanationOf(run), run.caution].filter(Boolean).join(" "));
}

export function showBanner(text) {
  const banner = document.getElementById("banner");
  if (banner.dataset.text === (text || "")) return;
  banner.dataset.text = text || "";
  fill(banner, text && prose(text));
}

function explanationOf({ status, reason, name }) {
  const quoted = /^[\w./-]+$/.test(name) ? name : `'${name}'`;
  const flags = /budget/i.test(reason ?? "") ? " --budget USD" : "";
  const resume = isStatic
    ? ""
    : ` \`longtown resume ${quoted}${flags}\` goes on from the last tick.`;
  const why = reason ? `: ${reason.trim().replace(/\.$/, "")}` : "";
  return {
    new: `This run has not started yet.${resume}`,
    running: reason,
    paused: `This run is paused${why}. Nothing is lost.${reason?.includes("longtown resume") ? "" : resume}`,
    interrupted: `This run was stopped before its end.${resume}`,
    failed: `This run failed${why}. What it had done by then is shown.`,
    snapshot: "This copy was made while the run was still going.",
  }[status];
}
