import type { KinesisStreamEvent } from 'aws-lambda';
import { MINUTE } from '../aws/clock';
import { type StreamSummary, streamNameOf } from '../aws/streams';
import { Decoder } from '../format/decoder';
import { wireRecordsOf } from '../format/event';
import { isThrottle } from '../producer/put-errors';
import type { StageServices } from '../stage/handler';
import { ShardBatch } from './batch';
import type { ReadingConfig } from './config';

/** A stream can be deleted and created again under a warm function. */
const SUMMARY_LIFETIME = MINUTE;

export interface Input {
  /** The ARN as configured. An event's own ARN changes with fan-out. */
  readonly stream: string;
  readonly decoder: Decoder;
}

/** The streams that one stage reads. */
export class ShardInputs {
  readonly #inputs: Input[];
  readonly #summaries = new Map<Input, { summary: StreamSummary; fetchedAt: number }>();

  constructor(
    private readonly config: ReadingConfig,
    private readonly services: StageServices,
  ) {
    this.#inputs = config.inputs.map((input) => ({
      stream: input.stream,
      decoder: new Decoder(input, services.objects),
    }));
  }

  /** Gives `undefined` for an event with no records. */
  async open(event: KinesisStreamEvent): Promise<ShardBatch | undefined> {
    const [first] = event.Records;
    if (!first) return undefined;
    const input = this.find(first.eventSourceARN);
    return new ShardBatch(this.config, this.services, input, await this.#summaryOf(input), wireRecordsOf(event));
  }

  /** By a stream's name, its ARN or the ARN of its fan-out consumer. */
  find(source: string): Input {
    const input =
      this.#inputs.find(({ stream }) => `${source}/`.startsWith(`${stream}/`)) ??
      this.#inputs.find(({ stream }) => streamNameOf(stream) === streamNameOf(source));
    if (!input) throw new Error(`${this.config.stage} is not configured to read ${source}`);
    return input;
  }

  async #summaryOf(input: Input): Promise<StreamSummary> {
    const { clock, streams } = this.services;
    const known = this.#summaries.get(input);
    if (known && clock.now() - known.fetchedAt < SUMMARY_LIFETIME) return known.summary;
    const summary = await streams.describe(input.stream).catch((error: Error) => {
      // The whole account shares 20 of these calls a second.
      if (known && (error.name === 'LimitExceededException' || isThrottle(error))) return known.summary;
      throw error;
    });
    this.#summaries.set(input, { summary, fetchedAt: clock.now() });
    return summary;
  }
}
