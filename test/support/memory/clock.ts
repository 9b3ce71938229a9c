/** Simulated time. It jumps to the next wake-up whenever nothing else is left to run. */
export class MemoryClock {
  time = Date.UTC(2027, 0, 1);
  /** Soonest first. */
  #sleepers = [];
  #ticking = false;

  now = () => this.time;

  advance(milliseconds) {
    this.time += milliseconds;
  }

  sleep = (milliseconds, signal?) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(signal.reason);
      const abort = () => {
        this.#sleepers.splice(this.#sleepers.indexOf(sleeper), 1);
        reject(signal.reason);
      };
      const wake = () => {
        signal?.removeEventListener('abort', abort);
        resolve();
      };
      const sleeper = { wakeAt: this.time + milliseconds, wake };
      signal?.addEventListener('abort', abort);
      this.#sleepers.splice(this.#sleepers.findLastIndex(({ wakeAt }) => wakeAt <= sleeper.wakeAt) + 1, 0, sleeper);
      this.#tick();
    });

  #tick() {
    if (this.#ticking || this.#sleepers.length === 0) return;
    this.#ticking = true;
    setImmediate(() => {
      this.#ticking = false;
      const sleeper = this.#sleepers.shift();
      if (!sleeper) return;
      this.time = Math.max(this.time, sleeper.wakeAt);
      sleeper.wake();
      this.#tick();
    });
  }
}
