/** Browsers may deny storage to a page in a notebook's frame; a choice then lasts until reload. */
export function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
