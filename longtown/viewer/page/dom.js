// The only place that makes elements. A string always becomes a text node, never markup.

import { placeIn } from "./place.js";

const SVG = "http://www.w3.org/2000/svg";

/** `html("p.muted", {title}, "text", child)`. The attributes may be left out. */
export const html = (selector, ...parts) => build(null, selector, parts);
export const svg = (selector, ...parts) => build(SVG, selector, parts);

function build(namespace, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const node = namespace ? document.createElementNS(namespace, tag) : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  // Stored data can hold an object where text is expected, so only the first part is special,
  // and stored values are passed through String or a template before they come first.
  if (parts[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(parts.shift())) set(node, name, value);
  }
  return fill(node, parts);
}

function set(node, name, value) {
  if (value === undefined || value === null || value === false) return;
  if (name.startsWith("on")) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
  } else if (name === "style") {
    for (const [property, setting] of Object.entries(value)) {
      node.style.setProperty(property, setting);
    }
  } else if (name !== "href" || String(value).startsWith("#")) {
    node.setAttribute(name, value === true ? "" : value);
  }
}

/** Replace a node's children. Empty values are skipped, and the reader's place is kept. */
export function fill(node, ...children) {
  const restore = node.isConnected && placeIn(node);
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (restore) restore();
  return node;
}

export const isCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
