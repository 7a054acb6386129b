import { ConnectionError } from "../api/errors";
import { immediately } from "../state/scheduling";
import { useResource } from "../state/useResource";
import { messageOf } from "../ui/errors";

interface PerRunQuery<P, T> {
  /** Each run's name and request. */
  requests: (readonly [string, P])[];
  revision?: string;
  load(request: P, signal: AbortSignal): Promise<T>;
  /** Why a part of one run's answer is missing, if any is. */
  errorIn?(answer: T): string | null;
}

/** Loads an answer for each run. An error in one run does not hide the others, and is retried. */
export function usePerRun<P, T>({ requests, revision, load, errorIn }: PerRunQuery<P, T>) {
  const loadAll = async (signal: AbortSignal) => {
    const byRun = new Map<string, T>();
    const loadRun = async ([run, request]: readonly [string, P]) => {
      try {
        const answer = await load(request, signal);
        byRun.set(run, answer);
        const error = errorIn?.(answer);
        return error ? [`${run}, ${error}`] : [];
      } catch (error) {
        if (error instanceof ConnectionError) throw error;
        return [`${run}: ${messageOf(error)}`];
      }
    };
    const errors = (await Promise.all(requests.map(loadRun))).flat();
    return { requests, byRun, errors };
  };
  const { data, error } = useResource(
    { key: JSON.stringify(requests), revision, load: loadAll },
    { schedule: immediately, isPartial: ({ errors }) => errors.length > 0 },
  );
  return { ...data, errors: error ? [error] : (data?.errors ?? []) };
}
