// The town as a whole: its relationships, laws, media and indicators.

import { html } from "../dom.js";
import { dayOf } from "../format.js";
import { tabs } from "../parts/blocks.js";
import { constitution } from "./society/constitution.js";
import { findings } from "./society/findings.js";
import { indicators } from "./society/indicators.js";
import { media } from "./society/media.js";
import { money } from "./society/money.js";
import { proposals } from "./society/proposals.js";
import { relationships } from "./society/relationships.js";

const PARTS = { relationships, money, proposals, constitution, media, findings, indicators };
const LABELS = {
  relationships: "Relationships",
  money: "Money",
  proposals: "Proposals",
  constitution: "Constitution",
  media: "Press and posts",
  findings: "Judges",
  indicators: "Indicators",
};
const tabOf = ({ tab }) => (Object.hasOwn(PARTS, tab) ? tab : "relationships");

export const isTimed = ({ params }) => tabOf(params) !== "indicators";

export const version = ({ run, params }) =>
  tabOf(params) === "indicators" && [dayOf(run, run.tick - 1), run.status];

export async function render(context) {
  const tab = tabOf(context.params);
  return html(
    "div.page",
    html(
      "header.title.row",
      html("h1", "Society"),
      tabs("tab", LABELS, tab, { proposal: null, family: null }),
    ),
    await PARTS[tab](context),
  );
}
