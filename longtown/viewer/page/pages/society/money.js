// Who holds the money at a moment, in all wards together.

import { stateAt } from "../../data/api.js";
import { html } from "../../dom.js";
import { count, number } from "../../format.js";
import { card, meter, nothing, shortList } from "../../parts/blocks.js";
import { nameplate } from "../../parts/figure.js";

const held = ({ credits, deposit = 0 }) => credits + deposit;

export async function money({ run, tick }) {
  const { cast, fund: treasury, loan } = await stateAt(run, tick, { kind: ["fund", "loan"] });
  const living = [...cast.values()].filter((each) => each.alive && "credits" in each);
  const holders = [...treasury, ...living].sort((a, b) => held(b) - held(a));
  if (!holders.length) return html("section.card", nothing("This run records no money."));
  const owed = new Map(loan.map((each) => [each.id, each.owed]));
  const row = (holder) => {
    const notes = [
      holder.deposit > 0 && `${number(holder.deposit)} of them in the bank`,
      owed.has(holder.id) && `owes ${number(owed.get(holder.id))}`,
    ];
    const who = [
      treasury.includes(holder) ? html("b", "The treasury") : nameplate(run, cast, holder.id),
      notes.filter(Boolean).map((note) => html("span.muted", ` · ${note}`)),
    ];
    const share = held(holder) / (held(holders[0]) || 1);
    return html("li", meter(who, share, count(held(holder), "credit")));
  };
  return card(
    "Who holds the money",
    await shortList("money", holders, 50, row, { list: html("ol.holders") }),
  );
}
