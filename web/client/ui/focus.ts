/** Keeps the keyboard's place when the control that has the focus is moved, replaced or removed. */

/** An element, with what is needed to recognise its replacement after it has left the page. */
interface Place {
  element: HTMLElement;
  name: string | null;
  /** The name of the card, list or panel around it. */
  region: string | null;
}

/** `data-focus` pairs controls whose labels differ, such as "Full size" and "Leave full size". */
function nameOf(element: Element): string | null {
  const text = element.matches("button, a") ? element.textContent : null;
  return element.getAttribute("data-focus") ?? element.getAttribute("aria-label") ?? text;
}

function regionOf(element: Element): string | null {
  return element.parentElement?.closest("[aria-label]")?.getAttribute("aria-label") ?? null;
}

/** The element, then its ancestors. */
function trailOf(focused: HTMLElement): Place[] {
  const trail = [];
  for (let at: HTMLElement | null = focused; at && at !== document.body; at = at.parentElement)
    trail.push({ element: at, name: nameOf(at), region: regionOf(at) });
  return trail;
}

function isUsable(element: Element): boolean {
  return (
    element.isConnected &&
    !element.closest("[inert], :disabled") &&
    element.getClientRects().length > 0
  );
}

function successorOf({ element, name, region }: Place): HTMLElement | undefined {
  if (isUsable(element)) return element;
  if (name === null) return undefined;
  return [...document.querySelectorAll<HTMLElement>(element.localName)].find(
    (other) => nameOf(other) === name && regionOf(other) === region && isUsable(other),
  );
}

/**
 * The focus goes to the same control or its replacement. Failing that, it goes to the nearest box
 * around it, or to the chart of its card, and never to another button that a repeated key would press.
 * If the control then comes back, as after loading, it gets the focus again.
 */
export function keepFocus(): void {
  let trail: Place[] = [];
  let standIn: HTMLElement | undefined;

  const restore = () => {
    for (const [depth, place] of trail.entries()) {
      const found = successorOf(place);
      if (!found) continue;
      const card = depth > 0 ? found.closest("article, [role=dialog]") : null;
      const target = card?.querySelector<HTMLElement>("[role=application]") ?? found;
      standIn = depth > 0 ? target : undefined;
      if (target.tabIndex < 0 && !target.hasAttribute("tabindex")) {
        target.tabIndex = -1;
        target.addEventListener("blur", () => target.removeAttribute("tabindex"), { once: true });
      }
      target.focus({ preventScroll: true });
      return;
    }
  };

  const forget = () => {
    trail = [];
    standIn = undefined;
  };
  addEventListener("focusin", ({ target }) => {
    if (target === standIn) return;
    forget();
    if (target instanceof HTMLElement) trail = trailOf(target);
  });
  // A user who clicks on the background has left the control. The timer fires after the observer.
  addEventListener("focusout", () =>
    setTimeout(() => document.activeElement === document.body && forget()),
  );
  new MutationObserver((changes) => {
    const focused = standIn ?? trail[0]?.element;
    const active = document.activeElement;
    if (!focused || (active !== document.body && active !== focused)) return;
    const isAffected = ({ type, target, removedNodes }: MutationRecord) =>
      [...(type === "attributes" ? [target] : removedNodes)].some((node) => node.contains(focused));
    if (active === standIn || !focused.isConnected || changes.some(isAffected)) restore();
  }).observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ["disabled", "inert"],
  });
}
