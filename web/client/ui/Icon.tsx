/** Strokes on a 16 × 16 grid. */
const PATHS = {
  bands: "M2 8c4 0 7-1 12-4.5M2 8c4 0 7 1 12 4.5M2 8h12",
  bookmark: "M4 2.5h8v11l-4-3-4 3z",
  bell: "M2.5 11.5h11L12 9.5v-3a4 4 0 0 0-8 0v3zM6.5 14h3",
  bellOff: "M2.5 11.5h11L12 9.5v-3a4 4 0 0 0-8 0v3zM6.5 14h3M2 2l12 12",
  check: "M3.5 8.5l3 3 6-7",
  close: "M4 4l8 8M12 4l-8 8",
  collapse: "M13.5 6.5h-4v-4M2.5 9.5h4v4M9.5 6.5L14 2M6.5 9.5L2 14",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  down: "M4 6l4 4 4-4",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  edit: "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.3 4.2l2.5 2.5",
  expand: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5L9 7M2.5 13.5L7 9",
  filter: "M2.5 3h11L9.5 8v4.5l-3 1.5V8z",
  flag: "M3.5 14V2.5h9L10.5 5.5l2 3h-9",
  folder: "M2 4h4.5L8 5.5h6V13H2z",
  graph: "M5.5 2h5v3h-5zM1.5 11h5v3h-5zM9.5 11h5v3h-5zM8 5v3M4 11V8h8v3",
  grip: "M6 4h.1M10 4h.1M6 8h.1M10 8h.1M6 12h.1M10 12h.1",
  hide: "M1.5 8S4 3.8 8 3.8 14.5 8 14.5 8 12 12.2 8 12.2 1.5 8 1.5 8zM8 6.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4zM3 13.5l10-11",
  info: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 7.5V11M8 5v.1",
  join: "M2 4h2.5L8 8M2 12h2.5L8 8h6M11.5 5.5L14 8l-2.5 2.5",
  lasso:
    "M4.5 10.5C3 9.8 2 8.6 2 7.2 2 4.9 4.7 3 8 3s6 1.9 6 4.2-2.7 4.2-6 4.2H7M5.7 9.8a1.3 1.3 0 1 0 0 2.6 1.3 1.3 0 0 0 0-2.6zM5.5 12.4c0 1-.5 1.6-1.5 2",
  left: "M10 4L6 8l4 4",
  log: "M2.5 2.5v11h11M2.5 4.2h2.5M2.5 6.5h2.5M7 12c.5-5 2.5-7.5 6.5-8.5",
  moon: "M13.5 9.5a5.8 5.8 0 1 1-7-7 4.8 4.8 0 0 0 7 7z",
  note: "M2 3h12v8H7l-3 2.8V11H2zM5 5.8h6M5 8.2h4",
  pin: "M5.5 2.5h5M6.5 2.5v4L4 9.5h8l-2.5-3v-4M8 9.5V14",
  plain: "M5 4.5L1.5 8 5 11.5M11 4.5L14.5 8 11 11.5M9.2 3L6.8 13",
  plus: "M8 3v10M3 8h10",
  report: "M3.5 1.5h6l3 3v10h-9zM6 12V9.5M8 12V7M10 12V8.5",
  reset: "M2.5 3v3.5H6M3 6.5A5.3 5.3 0 1 1 3 10",
  right: "M6 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5L14 14",
  settings: "M2 5h7M12 5h2M2 11h2M7 11h7M10.5 3v4M5.5 9v4",
  sidebar: "M2 3h12v10H2zM6 3v10",
  star: "M8 1.8l1.9 4 4.4.6-3.2 3 .8 4.4L8 11.7l-3.9 2.1.8-4.4-3.2-3 4.4-.6z",
  sun: "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  swap: "M2.5 5.5h11L11 3M13.5 10.5h-11L5 13",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  warning: "M8 2.2L14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  /** Makes the button a toggle. */
  pressed?: boolean;
  /** Buttons with the same key pass the focus on when one replaces the other. */
  focusKey?: string;
  onClick(): void;
}

export function IconButton({ icon, label, pressed, focusKey, onClick }: ButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      data-focus={focusKey}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
