// A stored model call, exactly as it was sent and answered.

import { html } from "../dom.js";
import { count, dollars, number } from "../format.js";
import { fold } from "./blocks.js";
import { picture } from "./picture.js";

const partsOf = ({ content }) => (Array.isArray(content) ? content : [{ text: content ?? "" }]);
const textOf = (message) =>
  partsOf(message)
    .map((part) => part.text ?? "")
    .join("\n");
const asJson = (value) => html("pre", JSON.stringify(value, null, 2));

/** What is new in a prompt: the messages since the model last spoke. */
export function situationIn({ request: { messages } }) {
  const spoke = messages.findLastIndex((message) => ["assistant", "system"].includes(message.role));
  return messages
    .slice(spoke + 1)
    .map(textOf)
    .join("\n\n");
}

/** Counted by its place among `all`: a user's class makes several calls, each its own attempt 0. */
export function exchangeOf(call, n, all) {
  const { request, reply } = call;
  const bill = [
    all.length > 1 && `Call ${n + 1} of ${all.length}`,
    call.reused && "As first made in the parent run",
    `${count(call.prompt_tokens, "token")} in (${number(call.cached_tokens)} cached)`,
    `${number(call.completion_tokens)} out`,
    `${number(call.latency_ms)} ms`,
    call.cost_usd !== null && dollars(call.cost_usd),
    call.served_model && `served by ${call.served_model}`,
    call.sent_at && `sent ${call.sent_at.slice(0, 19).replace("T", " ")} UTC`,
    call.response_id && `response ${call.response_id}`,
  ];
  return html(
    "div.exchange",
    html("p.muted", bill.filter(Boolean).join(" · ")),
    request.messages.map((message) => messageOf(message, message.role)),
    messageOf(reply.message ?? { content: JSON.stringify(reply) }, `reply (${reply.finish})`, true),
    fold("The request as JSON, with the tools' schemas", asJson(request)),
    fold("The reply as JSON", asJson(reply)),
  );
}

function messageOf(message, label, isReply = false) {
  const calls = (message.tool_calls ?? []).map(
    (call) => `${call.function?.name}(${call.function?.arguments})`,
  );
  const text = [textOf(message), ...calls].filter(Boolean).join("\n");
  const images = partsOf(message).flatMap((part) => part.image_url?.url ?? []);
  return html(
    isReply ? "div.message.reply" : "div.message",
    message.reasoning_content && [
      html("p.eyebrow", "reasoning"),
      html("pre", { tabindex: 0 }, String(message.reasoning_content)),
    ],
    html("p.eyebrow", String(label)),
    html("pre", { tabindex: 0 }, text || "(empty)"),
    images.map((url) => picture(url, "An image in the prompt")),
  );
}
