// The proposals made by a moment, and one of them in full.

import { askOnce } from "../../data/api.js";
import { html } from "../../dom.js";
import { absent, shortList } from "../../parts/blocks.js";
import { proposalAt, statusOf, versionAt } from "../../parts/proposal.js";
import { linkHere } from "../../route.js";

const AT_ONCE = 50;

export async function proposals({ run, tick, params }) {
  const made = (await askOnce(run, "internal/proposals"))
    .filter((each) => versionAt(each, tick))
    .map((each) => ({ id: each.id, ...versionAt(each, tick) }));
  const chosen = params.proposal ?? made[0]?.id;
  if (!chosen)
    return html("section.card", absent(run, "Nobody has made a proposal by this moment."));
  const item = (proposal) =>
    html(
      "li",
      html(
        "a.line.stacked",
        {
          href: linkHere({ proposal: proposal.id }),
          "aria-current": proposal.id === chosen && "true",
          "data-key": `proposal ${proposal.id}`,
        },
        html("b", `${proposal.id}. ${proposal.title ?? "Untitled"}`),
        proposal.status &&
          html("span.muted", statusOf(proposal), ` ${proposal.yes} for, ${proposal.no} against`),
      ),
    );
  return html(
    "div.columns",
    html(
      "section.card.docket",
      { "data-scrolls": "docket" },
      await shortList("proposals", made, AT_ONCE, item),
    ),
    html("article.card.proposal", await proposalAt(run, tick, chosen)),
  );
}
