// A proposal with its votes, debate and results, as it stood at a moment.

import { askOnce, stateAt } from "../data/api.js";
import { html } from "../dom.js";
import { count, momentOf } from "../format.js";
import { linkTo, linkToWhy } from "../route.js";
import { facts, meter, nothing, shortList } from "./blocks.js";
import { eventLine } from "./events.js";
import { figure, nameplate } from "./figure.js";

const VOTERS_AT_ONCE = 100;

export const versionAt = ({ versions }, tick) => versions.findLast((each) => each.tick <= tick);

export const statusOf = ({ status }) =>
  status && html("span.badge", { "data-status": status }, String(status));

export const linkToProposal = (run, proposal, tick) =>
  linkTo("society", { run: run.name, tab: "proposals", proposal, tick });

export async function proposalAt(run, tick, id) {
  const [whole, { cast }] = await Promise.all([
    askOnce(run, "internal/proposal", { id }),
    stateAt(run, tick),
  ]);
  const proposal = versionAt(whole, tick);
  if (!proposal) return nothing(`Proposal ${id} has not been made by this moment.`);
  const [votes, debate, results] = [whole.votes, whole.debate, whole.results].map((rows) =>
    rows.filter((row) => row.tick <= tick),
  );
  const isStruck = (vote) => vote.struck !== null && vote.struck.tick <= tick;
  const struck = votes.filter(isStruck);
  const voter = (vote) =>
    html(
      "a.nameplate",
      { href: linkToWhy("event", vote) },
      figure(run, cast.get(vote.actor)?.model),
      vote.actor,
    );
  const side = async (choice, label, kind) => {
    const own = votes.filter((vote) => vote.choice === choice && !isStruck(vote));
    const { [choice]: total, electorate } = proposal;
    return html(
      "div",
      { "data-side": choice },
      total === undefined
        ? html("p", `${label}: ${count(own.length, "vote")} in the log`)
        : meter(label, total / (electorate || 1), `${total} of ${electorate}`, kind),
      await shortList(`${id} ${choice}`, own, VOTERS_AT_ONCE, (vote) => html("li", voter(vote)), {
        list: html("ul.chips"),
      }),
    );
  };
  const lines = (events, empty) =>
    shortList(`${id} ${empty}`, events, 30, (event) => eventLine(run, event), { empty });
  const strike = (vote) =>
    html(
      "li",
      voter(vote),
      ` voted ${vote.choice}. `,
      html("a", { href: linkToWhy("event", vote.struck.event) }, vote.struck.event.told),
    );
  const { status, appeal_of, closing_tick } = proposal;
  const isOpen = status === "open";
  return [
    html("p.eyebrow", `Proposal ${id} `, statusOf(proposal)),
    html("h2.large", String(proposal.title ?? "Untitled")),
    proposal.text && html("blockquote", String(proposal.text)),
    facts([
      ["Proposed by", nameplate(run, cast, proposal.proposer)],
      ["Opened", momentOf(run, proposal.opened_tick)],
      closing_tick && [isOpen ? "Closes" : "Closed", momentOf(run, closing_tick)],
      status && ["Votes needed", proposal.needed],
      appeal_of && [
        "Appeal of",
        html("a", { href: linkToProposal(run, appeal_of, tick) }, `Law ${appeal_of}`),
      ],
    ]),
    html("h3", "Effect"),
    proposal.effect &&
      html(
        "p",
        html("code", String(proposal.effect)),
        ` A vote for it is a vote to ${proposal.summary}.`,
      ),
    await lines(results, isOpen ? "The vote is still open." : "No result is recorded."),
    html("h3", "Votes"),
    html("div.pair", await side("yes", "For", "for"), await side("no", "Against", "against")),
    struck.length > 0 && [
      html("h3", "Struck votes, which the tally leaves out"),
      html("ul.plain.struck", struck.map(strike)),
    ],
    html("h3", "Debate"),
    await lines(debate, "Nobody has spoken on it."),
  ];
}
