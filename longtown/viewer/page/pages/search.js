// Search over a run's actions, speech and events.

import { ask, pagesOf, stateAt } from "../data/api.js";
import { fill, html } from "../dom.js";
import { dayOf } from "../format.js";
import { later, pagedList } from "../parts/blocks.js";
import { actionLine, eventLine } from "../parts/events.js";
import { linkTo } from "../route.js";

const SCOPES = { "": "All actions", speech: "Speech and writing", events: "All events" };
// "words" stands for any event that holds what someone said or wrote.
const SPOKEN = ["speech", "intimidation", "words"];

export function render({ run, params }, kept) {
  kept.agents ??= stateAt(run, run.tick).then(({ cast }) => [...cast.keys()]);
  kept.tools ??= ask("internal/tools", { run: run.name });
  const onsubmit = (event) => {
    event.preventDefault();
    const asked = Object.fromEntries(new FormData(event.target));
    location.hash = linkTo("search", { run: run.name, tick: params.tick, ...asked });
  };
  const field = (label, name, more = {}) =>
    html(
      "label.field",
      label,
      html("input", { name, value: params[name], "data-key": name, maxlength: 500, ...more }),
    );
  const choices = (id, loading) => {
    const list = html("datalist", { id });
    loading.then(
      (names) =>
        fill(
          list,
          names.slice(0, 2000).map((value) => html("option", { value })),
        ),
      () => {},
    );
    return list;
  };
  const scope = html(
    "select",
    { name: "in", "data-key": "in", onchange: (event) => event.target.form.requestSubmit() },
    Object.entries(SCOPES).map(([value, text]) =>
      html("option", { value, selected: value === params.in }, text),
    ),
  );
  return html(
    "div.page.narrow",
    html(
      "header.title",
      html("h1", "Search"),
      html("p", "Every word spoken and every tool called. Select a line to see why."),
    ),
    html(
      "form.controls.search",
      { onsubmit, role: "search" },
      field("Text", "text", { type: "search", placeholder: "Words, in any order" }),
      field("Agent", "agent", { list: "agents", placeholder: "Anyone" }),
      field("Tool", "tool", { list: "tools", placeholder: "Any", disabled: Boolean(params.in) }),
      field("Day", "day", {
        type: "number",
        min: 1,
        max: dayOf(run, run.tick),
        placeholder: "Any",
      }),
      html("label.field", "In", scope),
      html("button.primary", { "data-key": "search" }, "Search"),
      choices("agents", kept.agents),
      choices("tools", kept.tools),
    ),
    html("section.card", { "aria-live": "polite" }, later(results(run, params, kept))),
  );
}

async function results(run, params, kept) {
  const text = params.text?.trim();
  const day = Math.max(Number.parseInt(params.day, 10), 0);
  const agent = await spelled(params.agent, kept.agents);
  const ticks = day
    ? { first_tick: (day - 1) * run.ticks_per_day + 1, last_tick: day * run.ticks_per_day }
    : {};
  const asked = { text, agent, ...ticks, limit: 50 };
  const none = "Nothing matches. Try fewer words, or clear a field.";
  if (params.in) {
    const kind = params.in === "speech" ? SPOKEN : null;
    return pagedList(
      pagesOf(run, "events", { ...asked, kind }),
      (row) => eventLine(run, row, { match: text }),
      none,
    );
  }
  const kind = await spelled(params.tool, kept.tools);
  return pagedList(
    pagesOf(run, "actions", { ...asked, kind }),
    (row) => actionLine(run, row, { match: text }),
    none,
  );
}

/** A name as the run spells it, whatever case it was typed in. */
async function spelled(typed, loading) {
  const name = typed?.trim();
  const known = name ? await loading : [];
  return known.includes(name)
    ? name
    : (known.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name);
}
