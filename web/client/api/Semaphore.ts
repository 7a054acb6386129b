/** Limits how many tasks run at once. Tasks start in the order in which they were added. */
export class Semaphore {
  private readonly waiting: (() => void)[] = [];

  constructor(private permits: number) {}

  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.permits > 0) this.permits--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await task();
    } finally {
      this.addPermits(1);
    }
  }

  addPermits(count: number): void {
    const started = this.waiting.splice(0, count);
    this.permits += count - started.length;
    for (const start of started) start();
  }
}
