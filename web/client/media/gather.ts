import { Refusal } from "../state/api";

export interface Gathered<T> {
  found: Map<string, T>;
  /** One run's refusal spoils no other's answer. */
  errors: string[];
}

/** Asks about all the runs at once. */
export async function gather<T>(
  asks: [run: string, ask: () => Promise<T>][],
): Promise<Gathered<T>> {
  const gathered: Gathered<T> = { found: new Map(), errors: [] };
  await Promise.all(
    asks.map(async ([run, ask]) => {
      try {
        gathered.found.set(run, await ask());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        gathered.errors.push(`${run}: ${error.message}`);
      }
    }),
  );
  return gathered;
}
