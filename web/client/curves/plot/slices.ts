/** Does long work a slice at a time, so that the page keeps answering. */

const SLICE_MS = 12;

const jobs = new Set<Iterator<unknown>>();
const channel = new MessageChannel();
let scheduled = false;

function schedule(): void {
  if (scheduled || jobs.size === 0) return;
  scheduled = true;
  channel.port2.postMessage(null);
}

channel.port1.onmessage = () => {
  const deadline = performance.now() + SLICE_MS;
  try {
    for (const job of jobs) {
      while (performance.now() < deadline && jobs.has(job)) {
        if (job.next().done) jobs.delete(job);
      }
    }
  } finally {
    scheduled = false;
    schedule();
  }
};

/** Runs `job` after those before it, pausing only where it yields. The result cancels it. */
export function inSlices(job: Iterator<unknown>): () => void {
  jobs.add(job);
  schedule();
  return () => jobs.delete(job);
}
