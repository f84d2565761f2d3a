// One row by its id, and the ward in which it belongs.

import { amend, askedRow, route } from "../route.js";
import { during, firstRows, stateAt } from "./api.js";

export async function rowOf(run, kind, tick, id) {
  const when = tick === undefined ? {} : during(Number(tick));
  const [row] = await firstRows(run, `${kind}s`, { ...when, first_id: id, last_id: id, limit: 1 });
  if (!row) throw new Error(`This run has no ${kind} ${id}${tick ? ` in tick ${tick}` : ""}.`);
  return row;
}

/** Of the agent whose row it is, or else of its place. Undefined in a town of one ward. */
export async function wardOfRow(run, { agent, actor, target, place, data, tick = run.tick }) {
  const parties = [agent, actor, target, data?.payer, data?.payee, place];
  for (const id of run.wards > 1 ? parties.filter(Boolean) : []) {
    const state = await stateAt(run, tick, { agent: id, kind: id === place ? ["place"] : [] });
    const ward = (state.cast.get(id) ?? state.place?.find((each) => each.id === id))?.ward;
    if (ward) return String(ward);
  }
}

/** An address that names an agent, or a row but no ward, is given the ward. */
export async function followWard(run) {
  const { page, params } = route;
  const asked = askedRow();
  if (run.wards < 2) return;
  let row = page === "agent" && params.agent && { agent: params.agent };
  if (!row && !params.ward && asked && asked.kind !== "events")
    row = await rowOf(run, asked.kind, asked.tick, asked.id).catch(() => null);
  const ward = row && (await wardOfRow(run, row));
  if (ward && params === route.params && ward !== params.ward)
    amend(Object.assign(params, { ward }));
}
