import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  label: string;
  /** The content and class of the button that opens the panel. */
  buttonContent: ComponentChildren;
  class: string;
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
    const anchor = button.current.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height, style } = panel.current;
    style.left = `${Math.max(GAP, anchor.right - width)}px`;
    style.top = `${Math.max(GAP, Math.min(anchor.bottom + GAP, innerHeight - height - GAP))}px`;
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
