// The API's answers, worked out from the files of a static copy (see static_records.py).

import { dayOf } from "../format.js";

const KEPT_FILES = 60;
const files = new Map();

function file(name) {
  const reading = files.get(name) ?? download(name);
  files.delete(name);
  files.set(name, reading);
  if (files.size > KEPT_FILES) files.delete(files.keys().next().value);
  return reading;
}

// The records lie in a folder named for their contents. Only that name must not be cached.
let version;

async function download(name) {
  try {
    version ??= await json("records/version.json", { cache: "no-store" });
    return await json(`records/${version}/${name}.json`);
  } catch {
    files.delete(name);
    throw new Error(
      `${name}.json could not be loaded. If this copy was replaced, reload the page.`,
    );
  }
}

async function json(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

export async function answer(path, params) {
  const runs = await file("runs");
  const [, subject, table] = path.split("/");
  if (subject === "runs") return { rows: runs, next: null };
  const named = [...new Set([params.run, params.a, params.b].flat().filter(Boolean))];
  const folders = named.map((name) => runs.findIndex((run) => run.name === name));
  if (!folders.length || folders.includes(-1)) {
    throw new Error(`This copy holds only ${runs.map((run) => `'${run.name}'`).join(" and ")}.`);
  }
  const run = runs[folders[0]];
  const own = (name) => file(`${folders.length > 1 ? "both" : folders[0]}/${name}`);
  if (subject === "run") return run;
  if (subject === "rows") return page(run, own, table, params);
  if (subject === "transcript") return page(run, own, subject, params);
  if (subject === "causes") return (await own(`causes-${dayOf(run, params.tick)}`))[params.tick];
  if (subject === "proposal") {
    const index = (await own("proposals")).findIndex(({ id }) => id === params.id);
    return index < 0 ? { versions: [] } : own(`proposal-${index}`);
  }
  if (subject === "state") return state(run, own, params);
  if (subject === "parting" && folders.length === 1) return { tick: null, settings: [] };
  if (subject === "chart") {
    const index = (await own("metrics")).findIndex((metric) => metric.name === params.metric);
    return structuredClone(await own(`chart-${params.scope ?? "world"}-${index}`));
  }
  return own(subject);
}

async function state(run, own, { tick, kind = [], ward, agent }) {
  const day = Math.min(dayOf(run, tick), dayOf(run, run.tick));
  const [start, changes, seats, alive] = await Promise.all(
    [`state-${day}`, `entities-${day}`, "seats", `alive-${day}`].map(own),
  );
  const kinds = new Map(
    ["agent", ...kind].map((k) => [k, new Map(Object.entries(start[k] ?? {}))]),
  );
  for (const change of changes.filter((row) => row.tick <= tick)) {
    if (change.data) kinds.get(change.kind)?.set(change.id, change.data);
    else kinds.get(change.kind)?.delete(change.id);
  }
  const seated = seats.filter((seat) => seat.tick <= tick);
  kinds.set("seat", new Map(seated.map((s) => [s.agent, { id: s.agent, model: s.model }])));
  const agents = kinds.get("agent");
  const isWanted = (entity) => {
    const holder = entity.agent || entity.owner || entity.id;
    if (agent) return holder === agent;
    return !ward || (entity.ward ?? agents.get(holder)?.ward ?? ward) === ward;
  };
  return {
    alive: alive[Math.min(tick, run.tick)] ?? null,
    wards: [...agents.values()].reduce((most, each) => Math.max(most, each.ward ?? 1), 1),
    entities: Object.fromEntries(
      [...kinds].map(([name, rows]) => [name, [...rows.values()].filter(isWanted)]),
    ),
  };
}

async function page(run, own, table, params) {
  const { limit = 100, after, order } = params;
  const sign = order === "newest" ? -1 : 1;
  const [tick, id] = after ? after.split(".").map(Number) : [];
  const isAhead = (row) => !after || sign * (row.tick - tick || numberOf(row) - id) > 0;
  const isWanted = selector(params);
  const rows = [];
  const names = await filesOf(run, own, table, params);
  for (const name of sign > 0 ? names : names.reverse()) {
    const found = (await own(name)).filter((row) => isAhead(row) && isWanted(row));
    for (const row of (sign > 0 ? found : found.reverse()).slice(0, limit + 1)) rows.push(row);
    if (rows.length > limit) break;
  }
  const shown = rows.slice(0, limit);
  return {
    rows:
      table === "model_calls"
        ? await Promise.all(shown.map((call) => withRequest(call, own)))
        : shown,
    next: rows.length > limit ? `${shown.at(-1).tick}.${numberOf(shown.at(-1))}` : null,
  };
}

async function filesOf(run, own, table, { agent, first_tick = 0, last_tick = run.tick }) {
  if (table === "memories") {
    const index = (await own("agents")).indexOf(agent);
    return index < 0 ? [] : [`memories-${index}`];
  }
  const [first, last] = [first_tick, Math.min(last_tick, run.tick)].map((t) => dayOf(run, t));
  return Array.from({ length: Math.max(last - first + 1, 0) }, (_, n) => `${table}-${first + n}`);
}

const kindOf = (row) => row.tool ?? row.kind ?? row.purpose ?? (row.data?.is_finding && "finding");
const numberOf = (row) => row.seq ?? row.id;

function selector({ first_tick, last_tick, first_id, last_id, agent, kind, text, proposal }) {
  const within = (value, low, high) => value >= (low ?? 0) && value <= (high ?? Infinity);
  const [agents, kinds] = [agent, kind].map((wanted) => [wanted || []].flat());
  const paying = ({ data }) => (agents.length === 1 ? [data?.payer, data?.payee] : []);
  const involved = (row) =>
    "actor" in row
      ? [row.actor ?? row.target ?? "", row.target, ...paying(row)]
      : [row.agent ?? row.id];
  const words = (text ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const wording = ({ text, told, kind, data, args, result, tool }) =>
    [text, kind === "payment" && told, kind, data?.words, JSON.stringify(args), result, tool]
      .filter(Boolean)
      .join("\n")
      .toLowerCase();
  const isWorded = (row) => kinds.includes("words") && typeof row.data?.words === "string";
  return (row) =>
    within(row.tick, first_tick, last_tick) &&
    within(numberOf(row), first_id, last_id) &&
    (!agents.length || involved(row).some((id) => agents.includes(id))) &&
    (!kinds.length || kinds.includes(kindOf(row)) || isWorded(row)) &&
    (!proposal || row.data?.proposal === proposal) &&
    words.every((word) => wording(row).includes(word));
}

async function withRequest(call, own) {
  const pieces = await own(`pieces-${call.day}`);
  const texts = call.request.map((place) => pieces[place]);
  return { ...call, request: JSON.parse(texts.join("")) };
}
