// Proposals, each with its debate, votes and effects, as they stood at a moment.

import { allRows, firstRows, pagesOf, stateAt } from "../../data/api.js";
import { html } from "../../dom.js";
import { momentOf } from "../../format.js";
import { facts, meter, nothing, pagedList } from "../../parts/blocks.js";
import { eventLine } from "../../parts/events.js";
import { figure, nameplate } from "../../parts/figure.js";
import { linkHere, linkToWhy } from "../../route.js";

const OUTCOMES = [
  "law_passed",
  "law_rejected",
  "law_undone",
  "proposal_withdrawn",
  "law_report",
  "report_missed",
];
const tickAt = (run, minute) => Math.floor(minute / run.tick_minutes) + 1;
const badge = ({ status }) => html("span.badge", { "data-status": status }, String(status));

export async function proposals({ run, tick, params }) {
  // A closed proposal leaves the state after some days, so read each one's latest stored version.
  const versions = { kind: "proposal", last_tick: tick, order: "newest" };
  const listed = new Map();
  let chosenId = params.proposal;
  const readPage = async (after) => {
    const page = await pagesOf(run, "entities", { ...versions, limit: 400 })(after);
    const fresh = page.rows.filter(
      ({ id, data }) => data && !listed.has(id) && listed.set(id, data),
    );
    const rows = fresh.map((row) => row.data).sort((a, b) => b.id - a.id);
    chosenId ??= rows[0]?.id;
    return { ...page, rows };
  };
  const item = (proposal) =>
    html(
      "li",
      html(
        "a.line.stacked",
        {
          href: linkHere({ proposal: proposal.id }),
          "aria-current": proposal.id === chosenId && "true",
          "data-key": `proposal ${proposal.id}`,
        },
        html("b", `${proposal.id}. ${proposal.title}`),
        html("span.muted", badge(proposal), ` ${proposal.yes} for, ${proposal.no} against`),
      ),
    );
  const list = await pagedList(readPage, item, "Nobody has made a proposal by this moment.");
  if (!chosenId) return html("section.card", list);
  const chosen =
    listed.get(chosenId) ??
    (await firstRows(run, "entities", { ...versions, agent: chosenId, limit: 2 })).find(
      (row) => row.data,
    )?.data;
  return html(
    "div.columns",
    html("section.card.docket", list),
    html(
      "article.card",
      chosen
        ? await detailOf(run, tick, chosen)
        : nothing(`Proposal ${chosenId} has not been made by this moment.`),
    ),
  );
}

async function detailOf(run, tick, proposal) {
  const opened = tickAt(run, proposal.opened_at);
  const [events, { cast }] = await Promise.all([
    allRows(run, "events", { proposal: proposal.id, first_tick: opened, last_tick: tick }),
    stateAt(run, tick),
  ]);
  // A revision strikes the votes that came before it.
  const standing = events.slice(
    events.findLastIndex((event) => event.kind === "proposal_revised") + 1,
  );
  const side = (choice, label, total) => {
    const votes = standing.filter((event) => event.kind === "vote" && event.data.choice === choice);
    const voter = (vote) =>
      html(
        "li",
        html(
          "a.nameplate",
          { href: linkToWhy("event", vote) },
          figure(run, cast.get(vote.actor)?.model),
          vote.actor,
        ),
      );
    return html(
      "div",
      meter(
        label,
        total / (proposal.electorate || 1),
        `${total} of ${proposal.electorate}`,
        choice === "yes" ? "for" : "against",
      ),
      html("ul.chips", votes.slice(0, 200).map(voter)),
    );
  };
  const lines = (kinds, empty) => {
    const found = events.filter((event) => kinds.includes(event.kind));
    return found.length
      ? html(
          "ul.lines",
          found.map((event) => eventLine(run, event)),
        )
      : nothing(empty);
  };
  const isOpen = proposal.closed_at === null;
  return [
    html("p.eyebrow", `Proposal ${proposal.id} `, badge(proposal)),
    html("h2.large", String(proposal.title)),
    proposal.text && html("blockquote", String(proposal.text)),
    facts([
      ["Proposed by", nameplate(run, cast, proposal.proposer)],
      ["Opened", momentOf(run, opened)],
      [
        isOpen ? "Closes" : "Closed",
        momentOf(run, tickAt(run, proposal.closed_at ?? proposal.closes_at)),
      ],
      ["Votes needed", proposal.needed],
    ]),
    html("h3", "Effect"),
    html(
      "p",
      html("code", String(proposal.effect)),
      ` A vote for it is a vote to ${proposal.summary}.`,
    ),
    lines(OUTCOMES, "The vote is still open."),
    html("h3", "Votes"),
    html("div.pair", side("yes", "For", proposal.yes), side("no", "Against", proposal.no)),
    html("h3", "Debate"),
    lines(["proposal", "comment", "proposal_revised"], "Nobody has spoken on it."),
  ];
}
