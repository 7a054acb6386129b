import { computed, signal } from "@preact/signals";
import { withStorage } from "./storage";

type Theme = "light" | "dark";

const KEY = "scopeboard-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const system = signal<Theme>(systemIsDark.matches ? "dark" : "light");
systemIsDark.onchange = ({ matches }) => {
  system.value = matches ? "dark" : "light";
};

const chosen = signal(withStorage((storage) => storage.getItem(KEY)));

/**
 * The system's theme, unless the user chose the other. It is not stored in the URL, since URLs get
 * shared.
 */
export const theme = computed<Theme>(() =>
  chosen.value === "light" || chosen.value === "dark" ? chosen.value : system.value,
);

theme.subscribe((name) => {
  document.documentElement.dataset.theme = name;
});

export function switchTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  const choice = next === system.value ? "" : next;
  chosen.value = choice;
  withStorage((storage) => storage.setItem(KEY, choice));
}
