// What happened up to a moment: the latest tick first, and each tick in the order of its events.

import { pagesOf } from "../data/api.js";
import { html } from "../dom.js";
import { count, momentOf } from "../format.js";
import { lazyFold } from "./blocks.js";
import { speechLine, thread, threadOf } from "./conversations.js";
import { eventLine } from "./events.js";

const AT_ONCE = 120;
const AT_LEAST = 30;
const ROUTINE_UNFOLDED = 3;

/** A page of whole ticks, from `last_tick` back. Its `next` is the tick to go on from. */
export async function wholeTicks(run, params) {
  const read = (limit) => pagesOf(run, "events", { ...params, order: "newest", limit });
  let { rows, next } = await read(AT_ONCE)();
  const whole = () => (next ? rows.filter((row) => row.tick > rows.at(-1).tick) : rows);
  while (next && whole().length < AT_LEAST) {
    const page = await read(2 * AT_ONCE)(next);
    [rows, next] = [[...rows, ...page.rows], page.next];
  }
  return { rows: whole(), next: next && String(rows.at(-1).tick) };
}

const isRoutine = (event) => event.importance <= 1 && !event.data.words;

/** One tick's events. Those at a place where someone spoke are one thread. */
export function tickOf(run, events, places) {
  const [{ tick }] = events;
  const line = (event) =>
    event.speaker ? speechLine(run, event) : eventLine(run, event, { timed: false });
  const inOrder = events.toSorted((a, b) => a.id - b.id);
  const routine = inOrder.filter(isRoutine);
  const isFolded = routine.length > ROUTINE_UNFOLDED;
  const told = isFolded ? inOrder.filter((event) => !isRoutine(event)) : inOrder;
  const threads = new Set(told.filter((event) => event.speaker).map(threadOf));
  const isInThread = (event) => event.speaker || (event.place && threads.has(threadOf(event)));
  const groups = Map.groupBy(told, (event) => (isInThread(event) ? threadOf(event) : event));
  const titleOf = ({ place, data }) =>
    data.volume === "message"
      ? "In writing"
      : (places.find(({ id }) => id === place)?.name ?? place);
  return html(
    "section",
    html("h3", tick ? momentOf(run, tick) : "At the start"),
    html(
      "ul.lines",
      [...groups.values()].map((group) =>
        isInThread(group[0]) ? thread(titleOf(group[0]), group.map(line)) : line(group[0]),
      ),
    ),
    isFolded &&
      lazyFold(`routine ${tick}`, count(routine.length, "routine event"), () =>
        html("ul.lines", routine.map(line)),
      ),
  );
}
