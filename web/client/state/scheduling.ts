/** Decides when a load may start, so that loads share the browser's six connections to a host. */
import { Semaphore } from "../api/Semaphore";

export type Scheduler = <T>(load: () => Promise<T>) => Promise<T>;

/** Leaves two connections for the event stream and the overview. */
const CONNECTIONS = 4;
const FIRST_LOAD_MS = 1000;

const loads = new Semaphore(1);
const slowRetries = new Semaphore(1);
let isFirstLoad = true;

/** The first load runs alone for a short time, so that the first card is drawn sooner. */
export const queued: Scheduler = (load) => {
  const result = loads.run(load);
  if (isFirstLoad) {
    isFirstLoad = false;
    const ended = Promise.race([Promise.allSettled([result]), sleep(FIRST_LOAD_MS)]);
    void ended.then(() => loads.addPermits(CONNECTIONS - 1));
  }
  return result;
};

export const immediately: Scheduler = (load) => load();

/** For loads that failed slowly, as on a hung file. Their retries cannot crowd out other loads. */
export const oneAtATime: Scheduler = (load) => slowRetries.run(load);

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
