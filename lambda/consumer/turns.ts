/** Calls back once every promise that needs no I/O has settled: a tick queued from a microtask runs after them all. */
export function afterThisTurn(callback: () => void): void {
  queueMicrotask(() => process.nextTick(callback));
}

/** Tells whether some work waited for I/O or a timer: it did if it ends in another turn than it began in. */
export class Turns {
  #turn = 0;
  #isEnding = false;

  begin(): number {
    if (!this.#isEnding) {
      this.#isEnding = true;
      afterThisTurn(() => {
        this.#isEnding = false;
        this.#turn++;
      });
    }
    return this.#turn;
  }

  hasEnded(turn: number): boolean {
    return turn !== this.#turn;
  }
}
