// Speech as threads: who said what to whom, with what the judges made of it.

import { html } from "../dom.js";
import { linkToWhy } from "../route.js";
import { labelsOn } from "./labels.js";

export const MANNERS = { whisper: "whispers", message: "writes", announce: "announces" };

/** What those who converse share: a place, or for letters the two of them. */
export const threadOf = ({ data, actor, target, place }) =>
  data.volume === "message" ? [actor, target].sort().join("\n") : (place ?? "");

/** `kind` is the table of the `row` that holds the words. */
export function utterance(run, kind, row, { speaker, listener, manner, words, labels }) {
  const how = [manner !== "say" && (MANNERS[manner] ?? manner), listener && `to ${listener}`];
  const link = { href: linkToWhy(kind, row, run), "data-key": `${kind} ${row.tick} ${row.id}` };
  return html(
    "li.utterance",
    html(
      "a.line",
      link,
      html(
        "span.told",
        html("b", String(speaker ?? "Someone")),
        html("span.muted", ` ${how.filter(Boolean).join(" ")}`),
        html("span.words", String(words)),
      ),
    ),
    labelsOn(run, labels),
  );
}

export const speechLine = (run, event) =>
  utterance(run, "event", event, { ...event, manner: event.data.volume, words: event.data.words });

export const thread = (title, lines) =>
  html("li.thread", title && html("p.eyebrow", title), html("ol.lines", lines));
