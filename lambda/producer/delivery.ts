import type { Clock } from '../aws/clock';
import type { PutEntry, PutOutcome } from '../aws/streams';
import type { Lane } from './lanes';
import { Patience } from './patience';
import { isThrottle, isTransient } from './put-errors';

const MAX_ENTRIES = 500;
/** Kinesis now takes twice this, but its emulators do not. */
const MAX_REQUEST_BYTES = 5 * 1024 * 1024;
const CONCURRENT_REQUESTS = 4;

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
  #fruitfulRequests = 0;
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

  /** A refused lane rests while the others go on. It keeps its room, so that a busy stream is not sent more. */
  async #work(): Promise<void> {
    const { clock } = this.destination;
    const ready: Lane[] = [];
    const resting: Refusal[] = [];
    const patience = new Patience(clock, () => this.#fruitfulRequests);
    while (!this.#outage && this.#fill(ready, resting) > 0) {
      if (ready.length > 0 && (resting.length === 0 || clock.now() < patience.retryAt)) {
        const sent = ready.splice(0, countThatFit(ready));
        const refusals = await this.#send(sent);
        if (refusals.length > 0 && resting.length === 0) patience.planRetry();
        resting.push(...refusals);
        ready.push(...sent.filter((lane) => !lane.isDone && !lane.hasUnstoredEntry));
      } else if (patience.allowsRetryBefore(this.deadline)) {
        await clock.sleep(Math.max(0, patience.retryAt - clock.now()));
        ready.push(...resting.splice(0).map(({ lane }) => lane));
      } else {
        // Refusals alone have kept new lanes out, so there is no point in trying those.
        if (ready.length === 0 && this.#taken < this.lanes.length) this.#outage = resting[0]?.error;
        for (const { lane, error } of resting.splice(0)) lane.abandon(error);
      }
    }
  }

  /** Takes on new lanes until there are enough for a request, and says how many there are. */
  #fill(ready: Lane[], resting: readonly Refusal[]): number {
    let bytes = 0;
    for (const lane of ready) bytes += entrySize(lane);
    for (const { lane } of resting) bytes += entrySize(lane);
    while (ready.length + resting.length < MAX_ENTRIES && bytes < MAX_REQUEST_BYTES) {
      const lane = this.lanes[this.#taken];
      if (!lane) break;
      this.#taken++;
      ready.push(lane);
      bytes += entrySize(lane);
    }
    return ready.length + resting.length;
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
    if (refusals.length < lanes.length) this.#fruitfulRequests++;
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
