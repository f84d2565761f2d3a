// Where things lie. The records give each place a point; the coast and streets follow from those.

export const WIDTH = 1600;
export const HEIGHT = 1000;

/** The same number from 0 to 1 for the same spot, so that scenery stays put. */
export function noise(x, y, salt = 0) {
  const wave = Math.sin(x * 12.9898 + y * 78.233 + salt * 37.719) * 43758.5453;
  return wave - Math.floor(wave);
}

export const distance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

export function nearest(point, others) {
  let best;
  let least = Infinity;
  for (const each of others) {
    const apart = distance(point, each);
    if (apart < least) {
      best = each;
      least = apart;
    }
  }
  return best;
}

export function layOut(places) {
  const sites = inFrame(places);
  makeRoom(sites);
  const shore = coastOf(sites);
  for (const site of sites) {
    site.door = { x: site.x, y: Math.min(site.y + 5, shore(site.x) - 10) };
  }
  const streets = streetsOf(sites);
  const paving = streets.flatMap((street) => street.points);
  return {
    sites: new Map(sites.map((site) => [site.id, site])),
    shore,
    streets,
    centre: nearest({ x: WIDTH / 2, y: HEIGHT / 2 }, sites),
    toStreet: (point) => (paving.length ? distance(point, nearest(point, paving)) : Infinity),
  };
}

/** Each ward is a copy of the map, laid beside the others. A larger map is shrunk to fit. */
function inFrame(places) {
  const axis = (name, size) => {
    const values = places.map((place) => place[name]);
    const start = Math.floor(Math.min(...values) / size) * size;
    return { start, scale: Math.min(1, size / (Math.max(...values) - start || 1)) };
  };
  const [across, down] = [axis("x", WIDTH), axis("y", HEIGHT)];
  const scale = Math.min(across.scale, down.scale);
  return places.map((place) => ({
    ...place,
    x: (place.x - across.start) * scale,
    y: (place.y - down.start) * scale,
    design: place.id.replace(/_\d+$/, ""),
    streets: [],
  }));
}

/** A plot for a new building is drawn by lot, and may be on top of an old one. */
function makeRoom(sites) {
  for (const [index, site] of sites.entries()) {
    if (site.kind !== "built") continue;
    const older = sites.slice(0, index);
    const isFree = ({ x, y }) =>
      older.every((other) => Math.abs(other.x - x) > 88 || Math.abs(other.y - y) > 92);
    const spiral = Array.from({ length: 600 }, (_, n) => ({
      x: site.x + 12 * Math.sqrt(n) * Math.cos(n * 2.4),
      y: site.y + 12 * Math.sqrt(n) * Math.sin(n * 2.4),
    }));
    Object.assign(site, spiral.find(isFree));
  }
}

/** The sea's edge at each x: a bay, pushed out wherever a place would get its feet wet. */
function coastOf(sites) {
  const step = (x, from, to) => 1 / (1 + Math.exp((-8 * (x - (from + to) / 2)) / (to - from)));
  const ashore = sites.filter((site) => site.design !== "pier");
  const edge = (x) => {
    const ripple = 5 * Math.sin(x / 47) + 3 * Math.sin(x / 19 + 2);
    const bay = 930 - 78 * step(x, 300, 600) - 165 * step(x, 1500, 1680) - 60 * step(-x, -250, 200);
    const capes = ashore.map(
      (site) => site.y + (site.kind === "harbour" ? 22 : 44) - (x - site.x) ** 2 / 110,
    );
    // A soft maximum, so that a cape grows out of the bay without a crease.
    const sum = capes.reduce((total, y) => total + Math.exp((y - bay) / 9), 1);
    return bay + 9 * Math.log(sum) + ripple;
  };
  const known = new Map();
  return (x) => {
    const rounded = Math.round(x / 4) * 4;
    if (!known.has(rounded)) known.set(rounded, edge(rounded));
    return known.get(rounded);
  };
}

/** Two places share a street unless a third is nearer to both. Homes hang on in lanes. */
function streetsOf(sites) {
  const open = sites.filter((site) => !site.owner);
  const apart = (a, b) => distance(a.door, b.door);
  const pairs = open.flatMap((a, index) =>
    open
      .slice(index + 1)
      .filter((b) => !open.some((c) => Math.max(apart(a, c), apart(b, c)) < apart(a, b) * 0.94))
      .map((b) => [a, b]),
  );
  const reached = [...open];
  for (const home of sites.filter((site) => site.owner)) {
    if (reached.length) pairs.push([home, nearest(home, reached)]);
    reached.push(home);
  }
  return pairs.map(([a, b]) => {
    const street = { a, b, lane: Boolean(a.owner), points: curve(a.door, b.door) };
    a.streets.push({ to: b, points: street.points });
    b.streets.push({ to: a, points: street.points.toReversed() });
    return street;
  });
}

function curve(from, to) {
  const length = distance(from, to);
  const bend = length < 40 ? 0 : (noise(from.x + to.x, from.y + to.y) - 0.5) * 0.55;
  const steps = Math.max(1, Math.round(length / 12));
  return Array.from({ length: steps + 1 }, (_, step) => {
    const along = step / steps;
    const aside = bend * along * (1 - along);
    return {
      x: from.x + (to.x - from.x) * along - (to.y - from.y) * aside,
      y: from.y + (to.y - from.y) * along + (to.x - from.x) * aside,
    };
  });
}

/** The points of the shortest walk between two sites. */
export function walk(from, to) {
  const best = new Map([[from, { length: 0, points: [from.door] }]]);
  const frontier = [from];
  while (frontier.length) {
    frontier.sort((a, b) => best.get(b).length - best.get(a).length);
    const site = frontier.pop();
    const { length, points } = best.get(site);
    if (site === to) return points;
    for (const street of site.streets) {
      const further = length + distance(site.door, street.to.door);
      if (further < (best.get(street.to)?.length ?? Infinity)) {
        best.set(street.to, { length: further, points: [...points, ...street.points] });
        frontier.push(street.to);
      }
    }
  }
  return [from.door, to.door];
}
