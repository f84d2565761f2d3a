// Asking for data: from the server, or from the files of a static copy.

import { queryOf } from "../route.js";

export const isStatic = document.documentElement.dataset.source === "files";

const LISTS_OF_RUNS = ["api/runs", "api/study"];
/** As a number, a large seed would be rounded. */
const exactSeed = (key, value, written) =>
  key === "seed" && value !== null ? (written?.source ?? value) : value;

export async function ask(path, params = {}) {
  if (isStatic) return (await import("./files.js")).answer(path, params);
  const response = await fetch(`${path}?${queryOf(params)}`).catch(() => {
    throw new Error("The viewer's server does not answer. Is `longtown view` still running?");
  });
  if (response.ok && LISTS_OF_RUNS.includes(path))
    return JSON.parse(await response.text(), exactSeed);
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type")?.includes("json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

/** A function of a cursor that reads one page of a run's table. */
export const pagesOf = (run, table, params) => (after) =>
  ask(`api/rows/${table}`, { run: run.name, ...params, after });

export const firstRows = async (run, table, params) => (await pagesOf(run, table, params)()).rows;

export async function everyRow(readPage) {
  const rows = [];
  let next;
  do {
    const page = await readPage(next);
    rows.push(...page.rows);
    next = page.next;
  } while (next);
  return rows;
}

export const allRows = (run, table, params) =>
  everyRow(pagesOf(run, table, { limit: 1000, ...params }));

export const during = (tick) => ({ first_tick: tick, last_tick: tick });

/** Entities by kind, and `cast`: each agent by id, with its model. */
export async function stateAt(run, tick, params = {}) {
  const { entities, wards } = await ask("internal/state", { run: run.name, tick, ...params });
  // An imported log has seats, but may have no entities.
  const cast = new Map(entities.seat.map((seat) => [seat.id, { name: seat.id, ...seat }]));
  for (const agent of entities.agent) {
    cast.set(agent.id, { ...agent, model: cast.get(agent.id)?.model });
  }
  return { ...entities, cast, wards };
}
