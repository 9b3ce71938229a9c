import { createHash } from 'node:crypto';
import { type AwsReply, type AwsRequest, errorReply, jsonReply, type Middleware, type Serve } from './cloud/gateway';
import type { LocalStage } from './functions/local-stage';

/** The chance of each fault at first. It falls to nothing as a stage uses up its `most`, so that a long run ends. */
const FAULTS = {
  crashes: { chance: 0.05, most: 6 },
  'lost replies': { chance: 0.1, most: 30 },
  'throttled calls': { chance: 0.1, most: 30 },
  'partial puts': { chance: 0.3, most: 20 },
  'reshaped batches': { chance: 0.6, most: 40 },
  'repeated batches': { chance: 0.3, most: 20 },
};

type Fault = keyof typeof FAULTS;

interface StageState {
  rolls: number;
  readonly used: Partial<Record<Fault, number>>;
  /** The last few that succeeded. */
  events: string[];
}

export type BatchFaults = Pick<Faults, 'reshape' | 'repeat'>;

const THROTTLED = 'ProvisionedThroughputExceededException';

/** Does to the stages what AWS may do. The seed fixes each stage's dice, but not how its calls interleave. */
export class Faults {
  readonly injected = Object.fromEntries(Object.keys(FAULTS).map((fault) => [fault, 0])) as Record<Fault, number>;
  readonly #stages = new Map<LocalStage, StageState>();

  constructor(
    readonly seed: string,
    stages: readonly LocalStage[],
  ) {
    for (const stage of stages) this.#stages.set(stage, { rolls: 0, used: {}, events: [] });
  }

  readonly middleware: Middleware = async (request, next) => {
    const stage = [...this.#stages.keys()].find(({ code }) => code.senderOf(request));
    if (!stage) return next(request);
    if (this.#strikes(stage, 'crashes')) {
      if (this.#roll(stage) < 0.5) await next(request);
      stage.code.senderOf(request)?.kill('An injected crash');
      throw new Error('The caller is gone');
    }
    if (this.#strikes(stage, 'throttled calls')) return throttled(request);
    if (request.action === 'PutRecords' && this.#strikes(stage, 'partial puts'))
      return this.#putSome(stage, request, next);
    const reply = await next(request);
    if (this.#strikes(stage, 'lost replies')) throw new Error('The reply is lost');
    return reply;
  };

  /** Sometimes cuts a batch short, so that a retry does not bring what the first attempt did. */
  reshape<Item>(stage: LocalStage, batch: Item[]): Item[] {
    if (batch.length < 2 || !this.#strikes(stage, 'reshaped batches')) return batch;
    return batch.slice(0, 1 + Math.floor(this.#roll(stage) * (batch.length - 1)));
  }

  /** Takes an event that succeeded, and sometimes delivers it or an earlier one again. */
  async repeat(stage: LocalStage, event: string): Promise<void> {
    const state = this.#stateOf(stage);
    state.events = [event, ...state.events.slice(0, 3)];
    if (!this.#strikes(stage, 'repeated batches')) return;
    await stage.invoke(state.events[Math.floor(this.#roll(stage) * state.events.length)] as string);
  }

  async #putSome(stage: LocalStage, request: AwsRequest, next: Serve): Promise<AwsReply> {
    const call = JSON.parse(request.body.toString());
    const entries: unknown[] = call.Records;
    const surelyRefused = Math.floor(this.#roll(stage) * entries.length);
    const isRefused = entries.map((_, index) => index === surelyRefused || this.#roll(stage) < 0.3);
    const Records = entries.filter((_, index) => !isRefused[index]);
    const reply =
      Records.length > 0 && (await next({ ...request, body: Buffer.from(JSON.stringify({ ...call, Records })) }));
    if (reply && reply.status !== 200) return reply;
    const stored: unknown[] = reply ? JSON.parse(reply.body.toString()).Records : [];
    return jsonReply(200, {
      FailedRecordCount: entries.length - Records.length,
      Records: isRefused.map((refused) =>
        refused ? { ErrorCode: THROTTLED, ErrorMessage: 'Rate exceeded' } : stored.shift(),
      ),
    });
  }

  #strikes(stage: LocalStage, fault: Fault): boolean {
    const { used } = this.#stateOf(stage);
    const { chance, most } = FAULTS[fault];
    const count = used[fault] ?? 0;
    if (this.#roll(stage) >= chance * (1 - count / most)) return false;
    used[fault] = count + 1;
    this.injected[fault]++;
    stage.injectedFaults++;
    return true;
  }

  #roll(stage: LocalStage): number {
    const input = `${this.seed}/${stage.name}/${this.#stateOf(stage).rolls++}`;
    return createHash('sha256').update(input).digest().readUInt32BE() / 2 ** 32;
  }

  #stateOf(stage: LocalStage): StageState {
    return this.#stages.get(stage) as StageState;
  }
}

function throttled({ service }: AwsRequest): AwsReply {
  if (service !== 's3') return errorReply(400, service === 'sqs' ? 'RequestThrottled' : THROTTLED, 'Rate exceeded');
  const body = '<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>';
  return { status: 503, headers: { 'content-type': 'application/xml' }, body };
}
