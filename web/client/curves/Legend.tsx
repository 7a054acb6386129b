import type { Signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { fitLabels, textWidth } from "../ui/fitLabels";
import { Popover } from "../ui/Popover";
import { inPixels } from "../ui/useSize";
import { VirtualList } from "../ui/VirtualList";
import { type Entry, LEGEND_FONT, type LegendRow } from "./data/legend";

/** In pixels, as in `curves.css`. */
export const LEGEND = { rowHeight: 18, sides: 14 };
const LIST = { rowHeight: 22, minRows: 3.5, maxRows: 10.5, labelWidth: 270, keyWidth: 50 };

interface Props {
  /** The entry under the pointer. */
  pointed: Signal<Entry | null>;
}

/** The names of a chart's lines, under its plot. */
export function Legend({ rows, pointed }: Props & { rows: readonly LegendRow[] }) {
  const box = useRef<HTMLDivElement>(null);
  const roomBelow = () => innerHeight - (box.current?.getBoundingClientRect().bottom ?? 0) - 24;
  return (
    <div class="chart-legend" ref={box}>
      {rows.map(({ entries, labels }) => {
        const more = (entries.length - labels.length).toLocaleString("en");
        return (
          <div class="legend-row">
            {entries.slice(0, labels.length).map((entry, index) => (
              <Item key={entry.name} entry={entry} label={labels[index]} pointed={pointed} />
            ))}
            {labels.length < entries.length && (
              <Popover class="link" label={`${more} more lines`} buttonContent={`+${more} more`}>
                {() => <AllEntries entries={entries} room={roomBelow()} pointed={pointed} />}
              </Popover>
            )}
          </div>
        );
      })}
    </div>
  );
}

/** The list keeps to the `room` under the legend where it can, so that the plot stays in view. */
function AllEntries({ entries, room, pointed }: Props & { entries: Entry[]; room: number }) {
  const names = (list: readonly Entry[]) => list.map(({ name }) => name);
  const fitting = Math.max(LIST.minRows, room / LIST.rowHeight);
  const height = Math.min(entries.length, fitting, LIST.maxRows) * LIST.rowHeight;
  const longest = names(entries).reduce((a, b) => (b.length > a.length ? b : a));
  const labelWidth = Math.min(LIST.labelWidth, 1.1 * textWidth(longest, LEGEND_FONT));
  return (
    <div class="legend-list" style={inPixels({ width: labelWidth + LIST.keyWidth, height })}>
      <VirtualList class="" items={entries} heightOf={() => LIST.rowHeight} margin={50}>
        {(shown, above, below) => {
          const labels = fitLabels(names(shown), names(entries), labelWidth, LEGEND_FONT);
          return (
            <div style={{ padding: `${above}px 0 ${below}px` }}>
              {shown.map((entry, index) => (
                <Item key={entry.name} entry={entry} label={labels[index]} pointed={pointed} />
              ))}
            </div>
          );
        }}
      </VirtualList>
    </div>
  );
}

function Item({ entry, label, pointed }: Props & { entry: Entry; label: string | undefined }) {
  const leave = () => {
    if (pointed.peek()?.name === entry.name) pointed.value = null;
  };
  useEffect(() => leave, []);
  return (
    <span
      class="legend-entry"
      title={entry.name}
      onPointerEnter={() => {
        pointed.value = entry;
      }}
      onPointerLeave={leave}
    >
      <svg width="18" height="4" aria-hidden="true">
        <path
          d="M0 2h18"
          stroke={entry.color ?? "currentColor"}
          stroke-dasharray={entry.dash.join(" ")}
        />
      </svg>
      <span class="clip">{label}</span>
    </span>
  );
}
