/**
 * Returns a function that asks for `work` to be done. Calls that come while it runs make one more
 * run, after a rest as long as the work took, so that live data cannot keep the server busy.
 */
export function paced(work: () => Promise<void>, leastRestMs = 0): () => void {
  let [wanted, running] = [false, false];
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      const start = performance.now();
      await work();
      const rest = Math.max(leastRestMs, Math.min(performance.now() - start, 2000));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    running = false;
  };
}
