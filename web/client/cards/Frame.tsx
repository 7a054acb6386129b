import type { ComponentChildren } from "preact";
import { IconButton } from "../ui/Icon";
import { toggled } from "../ui/names";
import { fullCard, pins, showFull } from "./settings";

export interface CardProps {
  id: string;
  full?: boolean;
}

interface Props extends CardProps {
  title: string;
  /** Always shown beside the title. */
  status?: ComponentChildren;
  /** Buttons that appear on hover. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** The frame of every card: a title, a pin button and a full-size button. */
export function Frame({ id, full, title, status, actions, children }: Props) {
  return (
    <article class={full ? "card full" : "card"} aria-label={title}>
      <header>
        <h3 class="clip" title={title}>
          <bdi>{title}</bdi>
        </h3>
        {status}
        <div class="actions">
          {actions}
          <IconButton
            icon="pin"
            label="Pin"
            pressed={pins.value.includes(id)}
            onClick={() => {
              pins.value = toggled(pins.value, id);
            }}
          />
          <IconButton
            icon={full ? "collapse" : "expand"}
            label={full ? "Leave full size" : "Full size"}
            focusKey="full size"
            onClick={() => {
              if (full) fullCard.value = "";
              else showFull(id);
            }}
          />
        </div>
      </header>
      {children}
    </article>
  );
}
