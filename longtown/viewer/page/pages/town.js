// The map, with what is happening beside it.

import { fill, html } from "../dom.js";
import { frameAt } from "../map/frame.js";
import { Scene } from "../map/scene.js";
import { nothing, tabs, wardMenu, wardOf } from "../parts/blocks.js";
import { feedOf, NOTABLE } from "../parts/events.js";
import { legend } from "../parts/figure.js";
import { pace } from "../parts/timebar.js";

const FEED_LENGTH = 40;

export const isTimed = () => true;

export async function render({ run, tick, params, isCurrent }, kept) {
  const [ward, only] = [wardOf(params), params.feed === "highlights" ? "highlights" : ""];
  const frame = await frameAt(run, tick, ward, only ? NOTABLE : undefined);
  if (!kept.node) {
    kept.scene = new Scene({ closeOnPhones: true });
    [kept.key, kept.top, kept.feed] = ["div", "header", "div.feed"].map((each) => html(each));
    kept.node = html("div.town", kept.scene.node, html("aside", kept.key, kept.top, kept.feed));
  }
  if (!isCurrent()) return kept.node;
  kept.scene.show(frame, pace());
  kept.legend ??= html("div");
  if (kept.ward !== ward) fill(kept.key, wardMenu(frame.wards, ward), kept.legend);
  kept.ward = ward;
  fill(kept.legend, legend(run, frame.cast));
  fill(
    kept.top,
    html("h1", "What happened"),
    tabs("feed", { "": "All", highlights: "Highlights" }, only),
  );
  const quiet = only
    ? "No death, crime, law or shock so far."
    : "No event is recorded up to here. Search lists every action.";
  fill(
    kept.feed,
    frame.feed.length ? feedOf(run, frame.feed.slice(0, FEED_LENGTH)) : nothing(quiet),
  );
  return kept.node;
}
