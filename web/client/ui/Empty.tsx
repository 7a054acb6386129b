import type { ComponentChildren } from "preact";

interface Props {
  /** Why there is nothing to show. */
  children: ComponentChildren;
  /** The label of the button that removes the cause. */
  action: string;
  onAction(): void;
}

/** Takes the place of a card or a view that has nothing to show. */
export function Empty({ children, action, onAction }: Props) {
  return (
    <div class="notice empty">
      <p>{children}</p>
      <button type="button" class="button" onClick={onAction}>
        {action}
      </button>
    </div>
  );
}
