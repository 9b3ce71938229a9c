import pMap from 'p-map';
import { HOUR, SECOND } from '../../aws/clock';
import { deadLetter, writeDeadLetter } from '../../dead-letters/dead-letter';
import { DecodeError } from '../../format/decoder';
import { type OutgoingRecord, type StreamWriter, UnwritableRecord } from '../../producer/writer';
import type { StageServices } from '../../stage/handler';
import type { QueueSourceConfig } from './config';
import type { Conversion, MessageConverter } from './converter';
import { queueFailure } from './letters';
import type { QueueMessage } from './message';

/** Pointers hide size, so only this many of their payloads are in memory at a time. */
const POINTERS_AT_ONCE = 4;
const LETTERS_AT_ONCE = 16;
/** Lets dead letters be written after a write to the stream that has used up the time. */
const LETTER_GRACE = SECOND;
/** SQS deletes a message after 14 days at most. On its last day, a dead letter is the only way to keep it. */
const LAST_DAY = 13 * 24 * HOUR;

/** Takes one batch of messages into the stream, and the bad ones among them into dead letters. */
export class Delivery {
  /** The messages that SQS may delete. */
  readonly finished = new Set<QueueMessage>();
  /** The first failure that was not a message's own fault. */
  failure?: Error;
  readonly #heldGroups = new Set<string | undefined>();

  constructor(
    private readonly config: QueueSourceConfig,
    private readonly services: StageServices,
    private readonly writer: StreamWriter,
    private readonly stopAt: number,
  ) {}

  async run(messages: readonly QueueMessage[], converter: MessageConverter): Promise<void> {
    for (let next = 0; next < messages.length && this.#hasTime(); ) {
      const slice: (Conversion | Promise<Conversion>)[] = [];
      let pointers = 0;
      while (next < messages.length && pointers < POINTERS_AT_ONCE) {
        const conversion = converter.convert(messages[next++] as QueueMessage);
        if (conversion instanceof Promise) pointers++;
        slice.push(conversion);
      }
      const conversions = pointers > 0 ? await Promise.all(slice) : (slice as Conversion[]);
      for (const round of this.config.fifo ? fifoRounds(conversions, this.config) : [conversions]) {
        if (this.#hasTime()) await this.#store(round.filter(({ message }) => !this.#heldGroups.has(groupOf(message))));
      }
    }
  }

  async #store(round: readonly Conversion[]): Promise<void> {
    const sent = round.filter(({ record }) => record);
    const failed = round.filter(({ error }) => error);
    const results = await this.writer.write(
      sent.map(({ record }) => record as OutgoingRecord),
      this.stopAt,
    );
    const finishedBefore = this.finished.size;
    sent.forEach((conversion, index) => {
      const result = results[index] as (typeof results)[number];
      if ('error' in result) failed.push({ ...conversion, error: result.error });
      else this.finished.add(conversion.message);
    });
    this.services.telemetry.count('RecordsOut', this.finished.size - finishedBefore);
    await pMap(failed, (conversion) => this.#settle(conversion), { concurrency: LETTERS_AT_ONCE });
  }

  async #settle(conversion: Conversion): Promise<void> {
    const { objects, clock, telemetry } = this.services;
    const { message } = conversion;
    const error = conversion.error as Error;
    const isOwnFault = error instanceof DecodeError || error instanceof UnwritableRecord;
    const isExpiring = clock.now() - Number(message.attributes.SentTimestamp) > LAST_DAY;
    const { onRecordError } = this.config;
    if ((!isOwnFault || onRecordError === 'stop') && !isExpiring) return this.#hold(message, error);
    if (isOwnFault && onRecordError === 'discard') {
      this.finished.add(message);
      telemetry.count('Discarded');
      return telemetry.logger.warn('A message was discarded', { recordId: message.messageId, reason: error.message });
    }
    if (!this.#hasTime(LETTER_GRACE)) return this.#hold(message);
    try {
      const failure = queueFailure(this.config.queueArn, conversion, error);
      await writeDeadLetter(objects, this.config, deadLetter(this.config.stage, failure, clock.now()));
    } catch (writeError) {
      return this.#hold(message, writeError as Error);
    }
    this.finished.add(message);
    telemetry.count('DeadLetters');
    telemetry.logger.warn('A message became a dead letter', { recordId: message.messageId, reason: error.message });
  }

  #hold(message: QueueMessage, error?: Error): void {
    this.failure ??= error;
    // A standard queue can have groups too, but they promise no order.
    if (this.config.fifo) this.#heldGroups.add(groupOf(message));
  }

  #hasTime(grace = 0): boolean {
    return this.services.clock.now() < this.stopAt + grace;
  }
}

function groupOf(message: QueueMessage): string | undefined {
  return message.attributes.MessageGroupId;
}

/**
 * The writer keeps order only within a key, so a group waits for the next round each time its key changes. It also
 * goes on past a record that it can never write, so under `stop` each message of a group has a round of its own.
 */
function fifoRounds(conversions: readonly Conversion[], { onRecordError }: QueueSourceConfig): Conversion[][] {
  const rounds: Conversion[][] = [];
  const latest = new Map<string | undefined, { round: number; key?: string }>();
  for (const conversion of conversions) {
    const group = groupOf(conversion.message);
    const key = conversion.record?.partitionKey;
    const previous = latest.get(group);
    const canFollow = previous?.key === key && onRecordError !== 'stop';
    const round = previous ? previous.round + (canFollow ? 0 : 1) : 0;
    latest.set(group, { round, key });
    rounds[round] ??= [];
    rounds[round].push(conversion);
  }
  return rounds;
}
