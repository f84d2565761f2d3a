// The pieces that pages are built of.

import { fill, html } from "../dom.js";
import { change, linkHere } from "../route.js";

/** Our own messages mark commands with backticks. */
export const prose = (text) =>
  text.split("`").map((part, n) => (n % 2 ? html("code", part) : part));

export const nothing = (text) => html("p.nothing", prose(text));

export const notice = (title, text, ...more) =>
  html("div.state", html("h1", title), html("p", prose(text)), more);

export const card = (title, ...body) => html("section.card", html("h2", title), body);

export const fold = (title, ...body) => html("details.fold", html("summary", title), body);

export const facts = (pairs) =>
  html(
    "dl.facts",
    pairs
      .filter(Boolean)
      .map(([name, ...value]) => html("div", html("dt", name), html("dd", value))),
  );

export const table = (headings, rows) =>
  html(
    "div.scrolls",
    { tabindex: 0 },
    html(
      "table",
      html(
        "thead",
        html(
          "tr",
          headings.map((text) => html("th", { scope: "col" }, text)),
        ),
      ),
      html(
        "tbody",
        rows.map((cells) =>
          html(
            "tr",
            cells.map((cell) => html("td", [cell])),
          ),
        ),
      ),
    ),
  );

/** Links that set one parameter. `options` maps its values to their labels. */
export function tabs(name, options, chosen, reset = {}) {
  const tab = ([value, label]) =>
    html(
      "a",
      {
        href: linkHere({ ...reset, [name]: value }),
        "aria-current": value === chosen && "true",
        "data-key": `${name} ${value}`,
      },
      label,
    );
  return html("nav.tabs", { "aria-label": name }, Object.entries(options).map(tab));
}

/** A menu that sets one parameter. `options` holds pairs of a value and its label. */
export function menu(label, name, options, chosen) {
  const onchange = (event) => change({ [name]: event.target.value });
  const option = ([value, text]) =>
    html("option", { value, selected: String(value) === String(chosen) }, text);
  return html(
    "label.field",
    label,
    html("select", { onchange, "data-key": name }, options.map(option)),
  );
}

export const wardMenu = (wards, ward) =>
  wards > 1 &&
  menu(
    "Ward",
    "ward",
    Array.from({ length: wards }, (_, n) => [n + 1, `${n + 1} of ${wards}`]),
    ward,
  );

export const wardOf = (params) => Math.max(Number.parseInt(params.ward, 10) || 1, 1);

/** Stands in for a part that is slow to load, so that the rest need not wait. */
export function later(loading) {
  const node = html("div", html("p.nothing.loading", "Loading…"));
  loading.then(
    (loaded) => fill(node, loaded),
    (error) => fill(node, html("p.problem", prose(error.message))),
  );
  return node;
}

/** A list that shows the first page, with a button for each further one. */
export async function pagedList(readPage, draw, empty, list = html("ul.lines")) {
  let next;
  const button = html("button.more", "Show more");
  const extend = async () => {
    const page = await readPage(next);
    list.append(...page.rows.flatMap(draw).filter(Boolean));
    next = page.next;
    button.hidden = !next;
  };
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    button.textContent = await extend().then(
      () => "Show more",
      (error) => `${error.message} Try again`,
    );
    button.ariaBusy = null;
  });
  await extend();
  return list.childElementCount ? html("div", list, button) : nothing(empty);
}

export function meter(label, share, reading, kind = "plain") {
  const width = `${Math.min(Math.max(share, 0), 1) * 100}%`;
  return html(
    "div.meter",
    html("span", label),
    html("b", reading),
    html("span.track", html("span", { style: { width }, "data-kind": kind })),
  );
}

export const statusBadge = (run) =>
  html("span.badge", { "data-status": run.status }, run.status === "running" ? "live" : run.status);
