import { signal } from "@preact/signals";
import { Icon } from "../ui/Icon";
import { toggled } from "../ui/names";
import { Popover } from "../ui/Popover";
import { withMoved } from "./arrange";
import { sections } from "./registry";
import type { Part } from "./rows";
import { closedSections, sectionOrder } from "./settings";

/** A drag of this type holds a section's key. */
const DRAG_TYPE = "application/x-scopeboard-section";
/** The key of the section that another is being dragged over. */
const dropTarget = signal<string | null>(null);

const shownKeys = () => sections.value.map(({ key }) => key);

function move(key: string, target: string): void {
  if (key !== target) sectionOrder.value = withMoved(sectionOrder.value, shownKeys(), key, target);
}

/** Lets a section be dropped on an element of the section `key`. */
export function dropProps(key: string) {
  const isSection = (event: DragEvent) => event.dataTransfer?.types.includes(DRAG_TYPE);
  return {
    "data-drop": dropTarget.value === key ? "" : undefined,
    onDragOver(event: DragEvent) {
      if (!isSection(event)) return;
      event.preventDefault();
      dropTarget.value = key;
    },
    onDragLeave({ currentTarget, relatedTarget }: DragEvent) {
      if (!(currentTarget as Element).contains(relatedTarget as Node)) dropTarget.value = null;
    },
    onDrop(event: DragEvent) {
      if (!isSection(event)) return;
      event.preventDefault();
      dropTarget.value = null;
      move(event.dataTransfer?.getData(DRAG_TYPE) ?? key, key);
    },
  };
}

interface Props {
  part: Part;
  line: number;
  /** Called when the menu moves the section. */
  onMove(): void;
}

export function SectionHeading({ part: { section, open, column, cards }, line, onMove }: Props) {
  const canMove = sections.value.length > 1;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the menu does the same by keyboard
    <div
      class="section-heading"
      style={{ gridArea: `${line} / ${column + 1} / auto / span ${cards.length}` }}
      draggable={canMove}
      onDragStart={(event) => event.dataTransfer?.setData(DRAG_TYPE, section.key)}
      {...dropProps(section.key)}
    >
      <h2>
        <button
          type="button"
          aria-expanded={open}
          onClick={() => {
            closedSections.value = toggled(closedSections.value, section.key);
          }}
        >
          <Icon name={open ? "down" : "right"} />
          <span class="clip">{section.title}</span>
          <span class="count">{section.cards.length}</span>
        </button>
      </h2>
      {canMove && (
        <Popover
          class="icon-button"
          label={`Move ${section.title}`}
          buttonContent={<Icon name="grip" />}
        >
          {(close) => (
            <Moves
              of={section.key}
              onMove={() => {
                onMove();
                close();
              }}
            />
          )}
        </Popover>
      )}
    </div>
  );
}

function Moves({ of, onMove }: { of: string; onMove(): void }) {
  const keys = shownKeys();
  const at = keys.indexOf(of);
  const targets = {
    "Move to the top": keys[0],
    "Move up": keys[at - 1],
    "Move down": keys[at + 1],
    "Move to the end": keys.at(-1),
  };
  const item = (label: string, change: () => void) => (
    <button
      key={label}
      type="button"
      class="menu-item"
      onClick={() => {
        onMove();
        change();
      }}
    >
      {label}
    </button>
  );
  return (
    <>
      {Object.entries(targets).map(
        ([label, target = of]) => target !== of && item(label, () => move(of, target)),
      )}
      {sectionOrder.value.length > 0 && item("Reset the order", () => (sectionOrder.value = []))}
    </>
  );
}
