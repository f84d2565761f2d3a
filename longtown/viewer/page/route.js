// All that a view shows is in the address's fragment, so every view can be shared.

const ROW_KEYS = ["decision", "action", "event", "events"];
export const NO_ROW = Object.fromEntries(["at", "to", ...ROW_KEYS].map((key) => [key, null]));

export const route = read();
let onChange = async () => {};
let steps = history.state?.steps ?? 0;

function read() {
  const [page, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** What takes the row out of an address. In Compare, `run` says whose row it is. */
const withoutRow = (page) => ({ ...NO_ROW, ...(page === "compare" && { run: null }) });

function viewOf({ page, params }) {
  const query = queryOf({ ...params, ...withoutRow(page) });
  query.sort();
  return `${page}?${query}`;
}

export function watchRoute(listener) {
  onChange = listener;
  addEventListener("hashchange", () => {
    const before = viewOf(route);
    Object.assign(route, read());
    // Each entry of the history notes how many steps were taken within "Why it happened".
    const isWithin = askedRow() && viewOf(route) === before;
    if (!history.state) history.replaceState({ steps: isWithin ? steps + 1 : 0 }, "");
    ({ steps } = history.state);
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

export const linkHere = (changes) =>
  linkTo(route.page, { ...route.params, ...withoutRow(route.page), ...changes });

/** Another page of this run, at this moment. To Search, `day` is a filter and not a moment. */
export function linkInRun(page, params = {}) {
  const { run, a, tick, day, ward } = route.params;
  const isSearch = [route.page, page].includes("search");
  return linkTo(page, { run: run ?? a, tick, day: isSearch ? null : day, ward, ...params });
}

/** Opens the account of one row over this page. `kind` is decision, action or event. */
export function linkToWhy(kind, row, run, changes = {}) {
  const whose = route.page === "compare" ? { run: run?.name ?? route.params.run } : {};
  return linkHere({ ...whose, at: row.tick, [kind]: row.id, ...changes });
}

/** The row that the address asks about, if any. For `events`, the id is their kinds. */
export function askedRow() {
  const kind = ROW_KEYS.find((key) => key in route.params);
  const { at, to, tick } = route.params;
  return kind && { kind, id: route.params[kind], tick: at ?? tick, to };
}

/** Takes the row out of the address, and with it the steps that led only to rows. */
export function closeRow() {
  const drop = () => change(withoutRow(route.page));
  if (!steps) return drop();
  const arrive = () => {
    Object.assign(route, read());
    steps = 0;
    drop();
  };
  addEventListener("popstate", arrive, { once: true });
  history.go(-steps);
}

/** Set this view's parameters in the address, without a step in history. */
export function amend(params) {
  try {
    history.replaceState({ steps }, "", linkTo(route.page, params));
  } catch {
    // Safari limits how often the address may change. The next change catches up.
  }
}

/** Change some of them and draw the view again. Resolves once it is drawn. */
export function change(changes) {
  route.params = Object.fromEntries(queryOf({ ...route.params, ...changes }));
  amend(route.params);
  return onChange();
}
