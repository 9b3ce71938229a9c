import { DecodeError } from '../../../lambda/format/decoder';
import { fieldKeyReader } from '../../../lambda/sources/field-key';
import type { QueueSourceConfig } from '../../../lambda/sources/queue/config';
import type { InputLine } from '../../cli/input-lines';
import type { ManifestEntry } from '../../manifest/entries';
import { resolveId } from '../../operations/deployment';
import type { LocalCloud } from '../cloud/cloud';
import { type KeyedLine, queueSender, type Sender, streamSender } from './senders';

export interface Input {
  /** A stream or a queue source. */
  readonly id: string;
  readonly file: string;
  readonly lines: AsyncIterator<InputLine>;
}

/** Lines with no key of their own share this one, and so keep the order of the file. */
const SHARED_KEY = 'input';
const MAX_SLICE_BYTES = 8 * 1024 * 1024;

/** Sends one file, a slice at a time. */
export class Feed {
  sent = 0;
  /** How many lines had nothing at the partition key's path. */
  keyless = 0;
  isFinished = false;
  readonly #send: Sender;
  readonly #readKey?: (text: string) => string;

  constructor(
    readonly input: Input,
    entries: readonly ManifestEntry[],
    cloud: LocalCloud,
    partitionKey?: string,
  ) {
    const targets = entries.filter((entry) => entry.kind === 'stream' || entry.config.kind === 'queueSource');
    const target = resolveId(targets, input.id, 'stream or queue source');
    const queue = target.kind === 'stage' ? (target.config as QueueSourceConfig) : undefined;
    this.#send =
      target.kind === 'stream' ? streamSender(target.config, cloud) : queueSender(queue as QueueSourceConfig, cloud);
    // A standard queue's messages have no key: the source gives them one.
    this.#readKey = partitionKey && queue?.fifo !== false ? fieldKeyReader(partitionKey) : undefined;
  }

  async sendSlice(maxLines: number): Promise<void> {
    const slice: KeyedLine[] = [];
    for (let bytes = 0; slice.length < maxLines && bytes < MAX_SLICE_BYTES; ) {
      const { done, value: line } = await this.input.lines.next();
      this.isFinished = done === true;
      if (done) break;
      slice.push({ ...line, key: this.#keyOf(line) });
      bytes += line.bytes.length;
    }
    await this.#send(slice).catch((error: Error) => {
      throw new Error(`${this.input.id} does not take ${this.input.file}, ${error.message}`, { cause: error });
    });
    this.sent += slice.length;
  }

  #keyOf({ bytes }: InputLine): string {
    try {
      return this.#readKey?.(bytes.toString()) ?? SHARED_KEY;
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      this.keyless++;
      return SHARED_KEY;
    }
  }
}
