// The pieces that pages are built of.

import { fill, html } from "../dom.js";
import { number } from "../format.js";
import { focusOn } from "../place.js";
import { change, linkHere } from "../route.js";

/** Our own messages mark commands with backticks. */
export const prose = (text) =>
  text.split("`").map((part, n) => (n % 2 ? html("code", part) : part));

export const nothing = (text) => html("p.nothing", prose(text));

/** That a log has no rows of some kind does not mean that no such thing happened. */
export const absent = (run, text) =>
  nothing(run.status === "imported" ? "The log records none up to this moment." : text);

export const notice = (title, text, ...more) =>
  html("div.state", html("h1", title), html("p", prose(text)), more);

export const card = (title, ...body) => html("section.card", html("h2", title), body);

export const part = (title, ...body) => html("section", html("h3", title), body);

export const fold = (title, ...body) => html("details.fold", html("summary", title), body);

// How far the reader has opened each fold and list on this page, by key.
const opened = new Map();
export const forgetOpened = () => opened.clear();

/** A fold whose body is drawn when it is opened, and which stays open when the page is redrawn. */
export function lazyFold(key, title, draw) {
  const node = html("details.fold", html("summary", { "data-key": key }, title));
  const show = () => {
    opened.set(key, node.open);
    if (node.open && node.childElementCount === 1) node.append(draw());
  };
  node.open = Boolean(opened.get(key));
  node.addEventListener("toggle", show);
  if (node.open) show();
  return node;
}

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

/** A menu that sets one parameter, and `also` others. `options` pairs each value with a label. */
export function menu(label, name, options, chosen, also = {}) {
  const onchange = (event) => change({ ...also, [name]: event.target.value });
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

/** A list with a button for each further page. If `readPage` has a `key`, they stay shown. */
export async function pagedList(
  readPage,
  draw,
  empty,
  list = html("ul.lines"),
  more = "Show more",
) {
  const { key } = readPage;
  let next;
  let pages = 0;
  const button = html("button.more", { "data-key": `more ${key}` });
  const extend = async () => {
    const page = await readPage(next);
    list.append(...page.rows.flatMap(draw).filter(Boolean));
    [next, pages] = [page.next, pages + 1];
    button.textContent = page.left ? `${more} (${number(page.left)} not shown)` : more;
  };
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    const known = list.childElementCount;
    await extend().catch((error) => fill(button, `${error.message} Try again`));
    if (key) opened.set(key, pages);
    const first = list.children[known];
    if (first || !next) focusOn(first?.querySelector("a"), list);
    [button.hidden, button.ariaBusy] = [!next, null];
  });
  do await extend();
  while (next && (pages < (opened.get(key) ?? 1) || !list.childElementCount));
  button.hidden = !next;
  return list.childElementCount ? html("div", list, button) : empty && nothing(empty);
}

/** The first few of a long array, saying how many are left. */
export function shortList(key, items, size, draw, { empty, list } = {}) {
  const readPage = (start = 0) => {
    const end = start + (start ? Math.max(size, 50) : size);
    const left = Math.max(items.length - end, 0);
    return { rows: items.slice(start, end), next: left && end, left };
  };
  return pagedList(Object.assign(readPage, { key }), draw, empty, list);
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
  run.status === "running" && run.reason
    ? html("span.badge", { "data-status": "waiting", title: run.reason }, "waiting")
    : html("span.badge", { "data-status": run.status }, run.status.replace("running", "live"));
