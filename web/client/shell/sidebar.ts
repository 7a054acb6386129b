import { signal } from "@preact/signals";

/** Whether the run list is shown. It starts hidden in a narrow window. */
export const sidebarOpen = signal(innerWidth >= 720);
