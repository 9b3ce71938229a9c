import { backoff, type Clock, SECOND } from '../aws/clock';
import type { PutEntry, PutOutcome } from '../aws/streams';
import type { Lane } from './lanes';
import { isThrottle, isTransient } from './put-errors';

const MAX_ENTRIES = 500;
/** Kinesis now takes twice this, but its emulators do not. */
const MAX_REQUEST_BYTES = 5 * 1024 * 1024;
const CONCURRENT_REQUESTS = 4;

/** Only requests that store nothing count, so a large write waits for a busy shard. Giving up takes 8 to 17 s. */
const MAX_FRUITLESS_REQUESTS = 10;
const FIRST_BACKOFF = 100;
const MAX_BACKOFF = 3 * SECOND;

export interface Destination {
  readonly put: (entries: readonly PutEntry[]) => Promise<PutOutcome[]>;
  readonly clock: Clock;
  readonly onThrottle?: (records: number) => void;
}

interface Refusal {
  readonly lane: Lane;
  readonly error: Error;
}

/** Sends the lanes of one write until each is stored or abandoned. */
export class Delivery {
  #taken = 0;
  /** Set once Kinesis has stopped taking records. Nothing more is sent. */
  #outage?: Error;

  constructor(
    private readonly lanes: readonly Lane[],
    private readonly destination: Destination,
    private readonly deadline: number,
  ) {}

  async run(): Promise<void> {
    await Promise.all(Array.from({ length: CONCURRENT_REQUESTS }, () => this.#work()));
    if (this.#outage) for (const lane of this.lanes) lane.abandon(this.#outage);
  }

  async #work(): Promise<void> {
    const { clock } = this.destination;
    let fruitless = 0;
    for (let lanes = this.#fill([]); lanes.length > 0 && !this.#outage; lanes = this.#fill(lanes)) {
      const sent = lanes.splice(0, countThatFit(lanes));
      const refusals = await this.#send(sent);
      fruitless = refusals.length === sent.length ? fruitless + 1 : 0;
      if (refusals[0] && !this.#outage) {
        const wait = backoff(Math.max(1, fruitless), FIRST_BACKOFF, MAX_BACKOFF);
        if (fruitless < MAX_FRUITLESS_REQUESTS && clock.now() + wait < this.deadline) await clock.sleep(wait);
        else {
          for (const { lane, error } of refusals) lane.abandon(error);
          if (fruitless > 0 && this.#taken < this.lanes.length) this.#outage = refusals[0].error;
        }
      }
      lanes.push(...sent.filter((lane) => !lane.isDone));
    }
  }

  /** Takes on new lanes until there are enough for a request. */
  #fill(lanes: Lane[]): Lane[] {
    let bytes = lanes.reduce((sum, lane) => sum + entrySize(lane), 0);
    while (lanes.length < MAX_ENTRIES && bytes < MAX_REQUEST_BYTES && this.#taken < this.lanes.length) {
      const lane = this.lanes[this.#taken++] as Lane;
      lanes.push(lane);
      bytes += entrySize(lane);
    }
    return lanes;
  }

  async #send(lanes: readonly Lane[]): Promise<Refusal[]> {
    let refusals: Refusal[];
    try {
      refusals = settle(lanes, await this.destination.put(lanes.map((lane) => lane.entry)));
    } catch (thrown) {
      const error = thrown as Error;
      if (!isTransient(error)) this.#outage = error;
      refusals = lanes.map((lane) => ({ lane, error }));
    }
    const throttled = refusals.reduce((sum, { lane, error }) => sum + (isThrottle(error) ? lane.recordsInEntry : 0), 0);
    if (throttled > 0) this.destination.onThrottle?.(throttled);
    return refusals;
  }
}

/** A reply of 200 can still refuse some entries. */
function settle(lanes: readonly Lane[], outcomes: readonly PutOutcome[]): Refusal[] {
  if (outcomes.length !== lanes.length) {
    throw new Error(`Kinesis answered for ${outcomes.length} of ${lanes.length} records`);
  }
  const refusals: Refusal[] = [];
  outcomes.forEach((outcome, position) => {
    const lane = lanes[position] as Lane;
    if ('errorCode' in outcome) {
      refusals.push({ lane, error: Object.assign(new Error(outcome.errorMessage), { name: outcome.errorCode }) });
    } else lane.markStored(outcome);
  });
  return refusals;
}

function countThatFit(lanes: readonly Lane[]): number {
  let bytes = 0;
  const firstTooMany = lanes.findIndex((lane) => {
    bytes += entrySize(lane);
    return bytes > MAX_REQUEST_BYTES;
  });
  return firstTooMany < 0 ? lanes.length : firstTooMany;
}

function entrySize({ entry }: Lane): number {
  return entry.data.length + Buffer.byteLength(entry.partitionKey);
}
