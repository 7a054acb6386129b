import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  label: string;
  /** The content and class of the button that opens the panel. */
  buttonContent: ComponentChildren;
  class: string;
  /** Buttons with the same key pass the focus on when one replaces the other. */
  focusKey?: string;
  /** Where the panel extends from its button. The default is to the left. */
  side?: "right";
  children(close: () => void): ComponentChildren;
}

const GAP = 4;

/** A button, and a panel under it that Escape or a click elsewhere closes. */
export function Popover({ label, buttonContent, children, ...props }: Props) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    button.current?.focus();
  };

  useLayoutEffect(() => {
    if (!button.current || !panel.current) return;
    const [opener, box] = [button.current, panel.current];
    const place = () => {
      const anchor = opener.getBoundingClientRect();
      const { offsetWidth: width, offsetHeight: height, style } = box;
      const left = props.side
        ? Math.min(anchor.left, innerWidth - width - GAP)
        : anchor.right - width;
      style.left = `${Math.max(GAP, left)}px`;
      // A panel that has no room below a button at the window's edge opens above it.
      const end = anchor.bottom > innerHeight - anchor.height ? anchor.top : innerHeight;
      style.top = `${Math.max(GAP, Math.min(anchor.bottom + GAP, end - height - GAP))}px`;
    };
    place();
    // The content can grow by itself, with no new render of this component.
    const observer = new ResizeObserver(() => requestAnimationFrame(place));
    observer.observe(box);
    return () => observer.disconnect();
  });

  useEffect(() => {
    if (!open) return;
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    const closeIfOutside = ({ target }: Event) => {
      const inside = [panel, button].some((ref) => ref.current?.contains(target as Node));
      if (!inside) setOpen(false);
    };
    const closeOnEscape = (event: KeyboardEvent) => {
      if (event.key !== "Escape") return;
      event.stopPropagation();
      close();
    };
    document.addEventListener("pointerdown", closeIfOutside, options);
    document.addEventListener("focusin", closeIfOutside, options);
    document.addEventListener("keydown", closeOnEscape, options);
    return () => listening.abort();
  }, [open]);

  return (
    <>
      <button
        type="button"
        ref={button}
        class={props.class}
        title={label}
        aria-label={label}
        data-focus={props.focusKey}
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {buttonContent}
      </button>
      {open && (
        <div class="popover" role="dialog" aria-label={label} ref={panel}>
          {children(close)}
        </div>
      )}
    </>
  );
}
