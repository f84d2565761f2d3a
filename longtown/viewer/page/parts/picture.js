// An agent's picture is painted onto a canvas, so that there is no document to open or to run.

import { html } from "../dom.js";

const SIDE = 480;

export function picture(dataUrl, label) {
  const canvas = html("canvas.picture", {
    role: "img",
    "aria-label": label,
    width: SIDE,
    height: SIDE,
  });
  const image = new Image();
  image.addEventListener("load", () => {
    const shape = image.naturalHeight / image.naturalWidth || 1;
    canvas.height = SIDE * Math.min(Math.max(shape, 0.25), 2);
    canvas.getContext("2d").drawImage(image, 0, 0, SIDE, canvas.height);
    canvas.dataset.painted = "";
  });
  image.addEventListener("error", () =>
    canvas.replaceWith(html("p.nothing", "This picture cannot be drawn.")),
  );
  if (String(dataUrl).startsWith("data:image/")) image.src = dataUrl;
  return canvas;
}

/** A file of any kind: a picture is painted, and all else, HTML included, is shown as text. */
export function fileCard(file, byline) {
  return html(
    "figure.file",
    file.picture
      ? picture(`data:image/svg+xml,${encodeURIComponent(file.text)}`, `The picture ${file.name}`)
      : html("pre", { tabindex: 0 }, String(file.text)),
    html("figcaption", html("b", String(file.name)), byline),
  );
}
