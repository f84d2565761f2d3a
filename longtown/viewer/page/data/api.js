// Asking for data: from the server, or from the files of a static copy.

import { released } from "../place.js";
import { queryOf } from "../route.js";

export const isStatic = document.documentElement.dataset.source === "files";

const LISTS_OF_RUNS = ["api/runs", "api/study"];
/** As a number, a large seed would be rounded. */
const exactSeed = (key, value, written) =>
  key === "seed" && value !== null ? (written?.source ?? value) : value;

/** Whether anything has failed to arrive. A browser never asks again for a module that did. */
export const connection = { missed: false, needsReload: false };

function outage(message = "The viewer's server does not answer. Is `longtown view` running?") {
  connection.missed = true;
  return Object.assign(new Error(message), { isOutage: true });
}

export const load = (importing) =>
  importing.catch((error) => {
    if (!(error instanceof TypeError)) throw error;
    connection.needsReload = true;
    throw outage();
  });

export async function ask(path, params = {}) {
  const answer = isStatic
    ? await (await import("./files.js")).answer(path, params)
    : await askServer(path, params);
  await released();
  return answer;
}

async function askServer(path, params) {
  const reading = fetch(`${path}?${queryOf(params)}`).then(async (r) => [r, await r.text()]);
  const [response, text] = await reading.catch(() => {
    throw outage();
  });
  if (response.ok) return JSON.parse(text, LISTS_OF_RUNS.includes(path) ? exactSeed : undefined);
  const isJson = response.headers.get("content-type")?.includes("json");
  const message = isJson ? JSON.parse(text).error : text;
  throw response.status > 500 ? outage(isJson ? message : undefined) : new Error(message);
}

const answers = new Map();

/** For what covers a whole run, and so changes only when the run goes on. */
export async function askOnce(run, path, params = {}) {
  const key = JSON.stringify([run.name, run.uid, run.tick, params]);
  if (answers.get(path)?.key === key) return answers.get(path).answer;
  const answer = await ask(path, { run: run.name, ...params });
  answers.set(path, { key, answer });
  return answer;
}

/** A function of a cursor that reads one page. Its `key` is the same at any moment. */
export const pagesAt = (path, params) =>
  Object.assign((after) => ask(path, { ...params, after }), {
    key: JSON.stringify([path, { ...params, last_tick: null }]),
  });

export const pagesOf = (run, table, params) =>
  pagesAt(`api/rows/${table}`, { run: run.name, ...params });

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

const exits = new Map();

/** Those up to a tick at least. A run that goes on is asked only for the new ones. */
async function exitsBy(run, tick) {
  const { rows, through } = exits.get(run.uid) ?? { rows: [], through: -1 };
  if (tick <= through) return rows;
  const fresh = await ask("internal/exits", { run: run.name, first_tick: through + 1 });
  exits.set(run.uid, { ...fresh, rows: [...rows, ...fresh.rows] });
  return exits.get(run.uid).rows;
}

/** Entities by kind, and `cast`: each agent by id, with its model and, if it is gone, its `exit`. */
export async function stateAt(run, tick, params = {}) {
  const { entities, wards, alive } = await ask("internal/state", {
    run: run.name,
    tick,
    ...params,
  });
  // An imported log has seats, but may have no entities.
  const cast = new Map(entities.seat.map((seat) => [seat.id, { name: seat.id, ...seat }]));
  const gone = entities.agent.some((each) => each.alive === false) ? await exitsBy(run, tick) : [];
  const latest = new Map(gone.filter((row) => row.tick <= tick).map((row) => [row.target, row]));
  for (const agent of entities.agent) {
    const exit = agent.alive === false ? latest.get(agent.id) : null;
    cast.set(agent.id, { ...agent, model: cast.get(agent.id)?.model, exit });
  }
  return { ...entities, cast, wards, alive };
}
