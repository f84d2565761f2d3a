// The reader's place, which a redraw must not take: the focus, scrolling, and a click under way.

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
// On a touch screen the click follows the release in a task of its own.
const CLICK_MILLISECONDS = 150;

const nameOf = (node) => node.dataset.key ?? `${node.tagName} ${node.textContent.slice(0, 80)}`;

/** Returns a function that finds an element, or the one that a redraw has put in its stead. */
export function bookmark(element, within = document) {
  const name = nameOf(element);
  const alike = () => [...within.querySelectorAll(FOCUSABLE)].filter((n) => nameOf(n) === name);
  const index = alike().indexOf(element);
  return () => (element.isConnected ? element : (alike()[index] ?? alike()[0]));
}

export function focusOn(element, fallback) {
  element?.focus({ preventScroll: true });
  if (element && document.activeElement === element) return;
  if (!fallback.hasAttribute("tabindex")) fallback.tabIndex = -1;
  fallback.focus({ preventScroll: true });
}

/** Call it before a node's children are replaced, and what it returns afterwards. */
export function placeIn(node) {
  const active = document.activeElement;
  const focused = active !== node && node.contains(active) && bookmark(active, node);
  const scrollers = () => [...node.querySelectorAll("[data-scrolls]")];
  const scrolled = new Map(scrollers().map((each) => [each.dataset.scrolls, each.scrollTop]));
  const anchored = node.tagName === "MAIN" && node.scrollTop > 0 && anchorIn(node);
  return () => {
    for (const each of scrollers()) each.scrollTop = scrolled.get(each.dataset.scrolls) ?? 0;
    if (anchored) anchored();
    if (focused) focusOn(focused(), node);
  };
}

/** Keeps the first line in sight where it is, though new ones come before it. */
function anchorIn(scroller) {
  const topOf = (node) => node.getBoundingClientRect().top;
  const line = [...scroller.querySelectorAll("a.line")].find(
    (each) => topOf(each) >= topOf(scroller) && !each.closest("[data-scrolls]"),
  );
  if (!line || topOf(line) > innerHeight) return null;
  const [find, top] = [bookmark(line, scroller), topOf(line)];
  return () => {
    if (find()) scroller.scrollTop += topOf(find()) - top;
  };
}

let pressed = null;

/** Resolves once no link or button is held down. One that is replaced before then gets no click. */
export const released = () => pressed?.promise;

function release() {
  pressed?.resolve();
  pressed = null;
}

addEventListener("pointerdown", ({ target, button }) => {
  if (button === 0 && target.closest("a, button, summary")) pressed ??= Promise.withResolvers();
});
addEventListener("pointerup", () => {
  const own = pressed;
  setTimeout(() => pressed === own && release(), CLICK_MILLISECONDS);
});
addEventListener("click", () => setTimeout(release));
for (const type of ["pointercancel", "contextmenu", "blur"]) addEventListener(type, release);
