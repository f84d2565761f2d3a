// Loading a frame: all that a scene shows of one moment.

import { stateAt } from "../data/api.js";
import { wholeTicks } from "../parts/feed.js";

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

/** A payment has neither an actor nor a target, so those of every ward are sent. */
export const isInWard = ({ agent, cast }, { kind, data }) =>
  !agent || kind !== "payment" || cast.has(data.payer) || cast.has(data.payee);

/** With the state come the ward's latest `events`, and the `agent`s that select more of them. */
export async function frameAt(run, tick, ward) {
  const key = `${run.uid} ${ward}`;
  const eventsOf = (agent) => wholeTicks(run, { last_tick: tick, agent });
  // A ward's people seldom change, so their events are asked for without waiting for the state.
  const expected = residents.get(key);
  const [state, planned, early] = await Promise.all([
    stateAt(run, tick, { kind: KINDS, ward }),
    plannedIn(run, ward),
    residents.has(key) && eventsOf(expected),
  ]);
  const plots = [...new Map([...planned, ...state.place].map((p) => [p.id, p])).values()];
  const agent = state.wards > 1 ? ["", ...state.cast.keys()] : null;
  residents.set(key, agent);
  const isAsExpected = early && JSON.stringify(agent) === JSON.stringify(expected);
  const { rows: events, next } = isAsExpected ? early : await eventsOf(agent);
  return { run, tick, ward, ...state, plots, agent, events, next };
}
