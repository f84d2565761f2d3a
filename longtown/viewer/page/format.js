// Numbers and times, as a reader would say them.

const DAY = 24 * 60;
const two = (number) => String(Math.floor(number)).padStart(2, "0");

export const minuteOf = (run, tick) => Math.max(tick - 1, 0) * run.tick_minutes;
export const dayOf = (run, tick) => Math.floor(Math.max(tick - 1, 0) / run.ticks_per_day) + 1;
export const hourOf = (run, tick) => ((run.start_hour * 60 + minuteOf(run, tick)) % DAY) / 60;

function clockOf(run, tick) {
  const minutes = Math.round(hourOf(run, tick) * 60);
  return `${two(minutes / 60)}:${two(minutes % 60)}`;
}

/** The small games have no time of day. */
export const hasClock = (run) => "rules.travel.dawn" in run.settings;

/** Such as "Day 2" or "Month 2". */
export const dayNamed = (run, tick) => `${titled(run.unit)} ${dayOf(run, tick)}`;

export function momentOf(run, tick) {
  if (hasClock(run)) return `${dayNamed(run, tick)}, ${clockOf(run, tick)}`;
  if (run.ticks_per_day === 1 && tick) return dayNamed(run, tick);
  if (run.unit !== "day") return `${dayNamed(run, tick)}, tick ${tick}`;
  // A log's days are counted from its first row, so its times are offsets.
  return run.status === "imported"
    ? `${dayNamed(run, tick)}, +${clockOf(run, tick)}`
    : `Tick ${tick}`;
}

export const number = (value) =>
  value === null || value === undefined
    ? "–"
    : value.toLocaleString("en", { maximumFractionDigits: 2 });

export const count = (many, noun) => `${number(many)} ${noun}${many === 1 ? "" : "s"}`;

export function dollars(cost) {
  if (cost === null || cost === undefined) return "unknown";
  return `$${cost > 0 && cost < 0.1 ? cost.toPrecision(2) : cost.toFixed(2)}`;
}

/** "mean_trust" becomes "Mean trust". */
export function titled(name) {
  const spaced = String(name).replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

/** For what is said of one ward, so that it is not taken for the whole town. */
export const inWard = (wards) => (wards > 1 ? " in this ward" : "");

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export const isScripted = (model) => /^(scripted|mock)(\/|$)/.test(model);
