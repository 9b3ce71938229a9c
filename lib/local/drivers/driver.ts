import { MINUTE, SECOND } from '../../../lambda/aws/clock';
import type { LocalStage, StageOutcome } from '../functions/local-stage';

/** Does for one stage what a mapping or a schedule does in AWS. Its members tell how things stood at its last step. */
export interface Driver {
  readonly stage: LocalStage;
  /** Does what is due now, and says whether there was anything. */
  step(): Promise<boolean>;
  /** When the work that it is waiting on falls due, or `Infinity` if it has none. */
  wakeAt(): number | Promise<number>;
  /** Whether at least a full batch is waiting, so that more input would only pile up. */
  readonly isBehind: boolean;
  /** Whether it has given up on some of its work. */
  readonly isStuck: boolean;
}

/** About an hour and a half on the runner's clock, which outlasts any lease and several holds. */
const MAX_FRUITLESS_ATTEMPTS = 12;

const LONGEST_WAIT = 15 * MINUTE;
/** An attempt that hangs costs real time, so it stands for several. */
const SLOW = { after: 5 * SECOND, weight: 3 };

/** Spaces out the attempts at work that fails, and tells when to give up. AWS would go on until the records expire. */
export class Retries {
  /** The time before which not to try again. */
  notBefore = 0;
  #failures = 0;
  #fruitless = 0;

  get isExhausted(): boolean {
    return this.#fruitless >= MAX_FRUITLESS_ATTEMPTS;
  }

  record(isDone: boolean, { counts, wasDisturbed, duration }: StageOutcome, now: number): void {
    // Dead letters are no progress: a held shard lets a record go now and then, and would take for ever.
    if (isDone || counts.RecordsIn > counts.DeadLetters) {
      this.#failures = 0;
      this.#fruitless = 0;
    } else {
      const isSlow = duration > SLOW.after;
      this.notBefore = now + (isSlow ? LONGEST_WAIT : Math.min(SECOND * 4 ** this.#failures++, LONGEST_WAIT));
      this.#fruitless = wasDisturbed ? 0 : this.#fruitless + (isSlow ? SLOW.weight : 1);
    }
  }
}
