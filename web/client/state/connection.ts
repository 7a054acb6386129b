import { computed, signal } from "@preact/signals";

/** Why the last request for the overview failed, or null if it succeeded. */
export const overviewError = signal<Error | null>(null);

export const connected = computed(() => overviewError.value === null);
