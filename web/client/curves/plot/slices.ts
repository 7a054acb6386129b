/** Runs long work in time slices, so that the page stays responsive. */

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

/** Queues `job`, which is paused only where it yields. Returns the function that cancels it. */
export function runInSlices(job: Iterator<unknown>): () => void {
  jobs.add(job);
  schedule();
  return () => jobs.delete(job);
}
