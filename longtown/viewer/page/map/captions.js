// Name tags and speech bubbles, each put where it hides no other.

import { html } from "../dom.js";
import { MANNERS } from "../parts/conversations.js";
import { familyOf } from "../parts/events.js";
import { linkToWhy } from "../route.js";

const MAX_BUBBLES = 5;
const BUBBLE_WIDTH = 190;
const LETTER_WIDTH = 6.4;
const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** `height` is a figure's, and like all sizes here it is in screen pixels. */
export function captionsOf({ run, tick, events, answer = [] }, groups, fires, camera, height) {
  const { zoom, sight } = camera;
  // The corner with the date is spoken for.
  const [cornerX, cornerY] = [sight.left * zoom, sight.top * zoom];
  const taken = [{ left: cornerX, top: cornerY, right: cornerX + 230, bottom: cornerY + 88 }];
  const claim = ({ x, y }, dx, dy, width, tall) => {
    const [left, top] = [x * zoom + dx, y * zoom + dy];
    const box = { left, top, right: left + width, bottom: top + tall };
    const inSight =
      box.left > sight.left * zoom &&
      box.right < sight.right * zoom &&
      box.top > sight.top * zoom &&
      box.bottom < sight.bottom * zoom;
    return inSight && !taken.some((other) => overlap(box, other)) && taken.push(box);
  };
  const pinned = ({ x, y }, child) =>
    html(
      "div.pin",
      { style: { transform: `translate(${x}px, ${y}px) scale(${1 / zoom})` } },
      child,
    );

  const guesses = new Map(answer.map((each) => [each.id, each.country]));
  const crowdsFirst = groups.toSorted((a, b) => b.members.length - a.members.length);
  const tags = crowdsFirst.map(({ members, anchor, gone }) => {
    const names = members.map(({ agent }) =>
      [agent.name, guesses.get(agent.id)].filter(Boolean).join(": "),
    );
    const text = names.slice(0, 2).join(", ") + (names.length > 2 ? ` +${names.length - 2}` : "");
    const over = { x: anchor.x, y: members.at(-1).spot.y };
    const width = text.length * LETTER_WIDTH + 12;
    const tag = (spot, style) =>
      pinned(spot, html("span.tag", { style, "aria-hidden": "true" }, text));
    if (gone) return null;
    if (claim(over, -width / 2, -height - 18, width, 17)) {
      return tag(over, { bottom: `${height + 1}px` });
    }
    return claim(anchor, -width / 2, 3, width, 17) && tag(anchor, { top: "3px" });
  });
  const members = new Map(groups.flatMap((g) => g.members).map((each) => [each.agent.id, each]));
  for (const { spot } of members.values()) {
    const [x, y] = [spot.x * zoom, spot.y * zoom];
    taken.push({ left: x - 8, right: x + 8, top: y - height, bottom: y });
  }

  for (const { x, y } of fires) {
    taken.push({
      left: (x - 30) * zoom,
      right: (x + 30) * zoom,
      top: (y - 75) * zoom,
      bottom: y * zoom,
    });
  }

  const bubbles = [];
  const heard = new Set();
  for (const event of worthShowing(events, tick)) {
    const speaker = members.get(event.actor ?? event.target);
    if (!speaker || heard.has(speaker) || bubbles.length >= MAX_BUBBLES) continue;
    const text = String(event.kind === "speech" ? (event.data.words ?? event.told) : event.told);
    if (heard.has(text)) continue;
    const width = Math.min(BUBBLE_WIDTH, Math.max(text.length, 14) * LETTER_WIDTH + 26);
    const tall = 30 + 16 * Math.min(3, Math.ceil((text.length * LETTER_WIDTH) / (width - 34)));
    const room = bubbleSpots(width, tall, height, heard.has(speaker.agent.place)).find(
      ({ dx, dy }) => claim(speaker.spot, dx - 3, dy - 3, width + 6, tall + 6),
    );
    if (!room) continue;
    heard.add(speaker).add(text).add(speaker.agent.place);
    bubbles.push(
      pinned(speaker.spot, bubble(run, event, speaker.agent, text, width, room, height)),
    );
  }
  return [bubbles, tags];
}

/** Deaths and crimes, and then the longest speeches. */
function worthShowing(events, tick) {
  const isGrave = (event) => ["death", "crime"].includes(familyOf(event.kind));
  const weight = (event) => (isGrave(event) ? 1e6 : event.text.length);
  return events
    .filter((event) => event.tick === tick && (event.kind === "speech" || isGrave(event)))
    .sort((a, b) => weight(b) - weight(a));
}

/** A second bubble from one place stays close, or its stem would cross the first. */
function bubbleSpots(width, tall, height, isSecond) {
  const levels = [-height - 28 - tall, 30, ...(isSecond ? [] : [-height - 98 - tall, 100])];
  return levels.flatMap((dy) => [-22, 22 - width].map((dx) => ({ dx, dy, tall })));
}

function bubble(run, event, agent, text, width, { dx, dy, tall }, height) {
  const above = dy < 0;
  const said = [agent.name, MANNERS[event.data.volume]].filter(Boolean).join(" ");
  const lead = event.kind === "speech" ? said : event.kind;
  const edge = above ? { bottom: `${-dy - tall}px` } : { top: `${dy}px` };
  const stem = above
    ? { bottom: `${height}px`, height: `${-dy - tall - height}px` }
    : { top: "2px", height: `${dy - 2}px` };
  const attributes = {
    href: linkToWhy("event", event, run),
    style: { left: `${dx}px`, width: `${width}px`, ...edge },
    "data-family": familyOf(event.kind),
    "data-key": `bubble ${event.id}`,
  };
  return [
    html(above ? "span.stem.above" : "span.stem", { style: stem }),
    html("a.bubble", attributes, html("b", String(lead)), html("span", text)),
  ];
}
