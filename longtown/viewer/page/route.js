// All that a view shows is in the address's fragment, so every view can be shared.

const ROW_KEYS = ["decision", "action", "event"];
export const NO_ROW = { at: null, decision: null, action: null, event: null };

export const route = read();
let onChange = async () => {};

function read() {
  const [page, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function watchRoute(listener) {
  onChange = listener;
  addEventListener("hashchange", () => {
    Object.assign(route, read());
    listener();
  });
}

/** A list is repeated under its name, and empty values are left out. */
export function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  return new URLSearchParams(
    given.flatMap(([name, value]) => [value].flat().map((v) => [name, v])),
  );
}

export function linkTo(page, params = {}) {
  const query = String(queryOf(params));
  return `#/${page}${query && `?${query}`}`;
}

export const linkHere = (changes) => linkTo(route.page, { ...route.params, ...changes });

/** Another page of this run, at this moment. */
export function linkInRun(page, params = {}) {
  const { run, a, tick, day } = route.params;
  return linkTo(page, {
    run: run ?? a,
    tick,
    day: route.page === "search" ? null : day,
    ...params,
  });
}

/** Opens the account of one row over this page. `kind` is decision, action or event. */
export function linkToWhy(kind, row, run) {
  const whose = route.page === "compare" && run ? { run: run.name } : {};
  return linkHere({ ...NO_ROW, ...whose, at: row.tick, [kind]: row.id });
}

/** The row that the address asks about, if any. */
export function askedRow() {
  const kind = ROW_KEYS.find((key) => key in route.params);
  const { at, tick } = route.params;
  return kind && { kind, id: route.params[kind], tick: at ?? tick };
}

/** Change this view's parameters without a step in history. Resolves once it is drawn. */
export function change(changes) {
  const params = { ...route.params, ...changes };
  route.params = Object.fromEntries(queryOf(params));
  try {
    history.replaceState(null, "", linkTo(route.page, params));
  } catch {
    // Safari limits how often the address may change. The next change catches up.
  }
  return onChange();
}
