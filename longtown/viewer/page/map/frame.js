// Loading a frame: all that a scene shows of one moment.

import { firstRows, stateAt } from "../data/api.js";

const KINDS = ["place", "weather", "answer", "structure"];
const plans = new Map();
const residents = new Map();

/** The places at the run's end. The ground is drawn once, with room for them all. */
async function plannedIn(run, ward) {
  const key = `${run.uid} ${ward}`;
  if (!plans.has(key))
    plans.set(key, (await stateAt(run, run.tick, { kind: ["place"], ward })).place);
  return plans.get(key);
}

function eventsUpTo(run, tick, agent, kind) {
  const latest = { last_tick: tick, order: "newest", agent };
  return Promise.all([
    firstRows(run, "events", { ...latest, limit: 120 }),
    kind && firstRows(run, "events", { ...latest, kind, limit: 40 }),
  ]);
}

/** All that a scene and its feed show. `kind` narrows the feed alone. */
export async function frameAt(run, tick, ward, kind) {
  const key = `${run.uid} ${ward}`;
  // A ward's people seldom change, so their events are asked for without waiting for the state.
  const expected = residents.get(key);
  const [state, planned, early] = await Promise.all([
    stateAt(run, tick, { kind: KINDS, ward }),
    plannedIn(run, ward),
    residents.has(key) && eventsUpTo(run, tick, expected, kind),
  ]);
  const plots = [...new Map([...planned, ...state.place].map((p) => [p.id, p])).values()];
  const agent = state.wards > 1 ? ["", ...state.cast.keys()].slice(0, 500) : null;
  residents.set(key, agent);
  const isAsExpected = early && JSON.stringify(agent) === JSON.stringify(expected);
  const [events, chosen] = isAsExpected ? early : await eventsUpTo(run, tick, agent, kind);
  return { run, tick, ...state, plots, events, feed: chosen ?? events };
}
