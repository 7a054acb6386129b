/**
 * Turns the SVG in the page into the next drawing. Most nodes only move, and keeping their elements
 * spares the browser from styling them and shaping their text again.
 */

/** A node is known by its id. The style sheet and the layers are known by their name and class. */
function keyOf(element: Element): string | null {
  return element.parentNode instanceof SVGSVGElement
    ? `${element.localName}.${element.getAttribute("class")}`
    : element.getAttribute("data-id");
}

function copyAttributes(shown: Element, next: Element): void {
  for (const name of shown.getAttributeNames())
    if (!next.hasAttribute(name)) shown.removeAttribute(name);
  for (const name of next.getAttributeNames()) {
    const value = next.getAttribute(name) ?? "";
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
}

/** Reuses the children of `shown` that `next` has too, and moves the others over from `next`. */
function patchChildren(shown: Element, next: Element): void {
  const reusable = new Map([...shown.children].map((child) => [keyOf(child), child]));
  reusable.delete(null);
  const children = [...next.children].map((child) => {
    const key = keyOf(child);
    const old = reusable.get(key);
    reusable.delete(key);
    if (!old) return child;
    copyAttributes(old, child);
    if (old.isEqualNode(child)) return old;
    if (!(next instanceof SVGSVGElement) || child.childElementCount === 0) return child;
    patchChildren(old, child);
    return old;
  });
  const staying = new Set<Node>(children);
  for (const child of [...shown.childNodes]) if (!staying.has(child)) child.remove();
  let place = shown.firstChild;
  for (const child of children) {
    if (child === place) place = child.nextSibling;
    else shown.insertBefore(child, place);
  }
}

/** Makes `markup` the SVG in `holder`, and returns that SVG. */
export function showSvg(holder: HTMLElement, markup: string): SVGSVGElement {
  const parsed = document.createElement("div");
  parsed.innerHTML = markup;
  const [shown, next] = [holder.firstElementChild, parsed.firstElementChild as SVGSVGElement];
  if (!(shown instanceof SVGSVGElement)) return holder.appendChild(next);
  for (const animation of shown.getAnimations({ subtree: true })) animation.cancel();
  copyAttributes(shown, next);
  patchChildren(shown, next);
  return shown;
}
