/** Simulated time. It jumps to the next wake-up whenever nothing else is left to run. */
export class MemoryClock {
  time = Date.UTC(2027, 0, 1);
  #sleepers = [];
  #ticking = false;

  now = () => this.time;

  advance(milliseconds) {
    this.time += milliseconds;
  }

  sleep = (milliseconds, signal?) =>
    new Promise((resolve, reject) => {
      const sleeper = { wakeAt: this.time + milliseconds, resolve };
      const abort = () => {
        this.#sleepers = this.#sleepers.filter((other) => other !== sleeper);
        reject(signal.reason);
      };
      if (signal?.aborted) return abort();
      signal?.addEventListener('abort', abort, { once: true });
      this.#sleepers.push(sleeper);
      this.#tick();
    });

  #tick() {
    if (this.#ticking || this.#sleepers.length === 0) return;
    this.#ticking = true;
    setImmediate(() => {
      this.#ticking = false;
      const sleeper = this.#sleepers.sort((a, b) => a.wakeAt - b.wakeAt).shift();
      if (!sleeper) return;
      this.time = Math.max(this.time, sleeper.wakeAt);
      sleeper.resolve();
      this.#tick();
    });
  }
}
