import type { DeadLetter } from '../dead-letters/dead-letter';
import { encodeChunk, type Replayed, type Section } from './chunk';
import { CODECS } from './codecs/codec';
import type { LoaderConfig } from './config';
import { collectorTimeOf } from './monitoring';
import type { Row } from './rows';
import type { Fill } from './state';

/** The records that will make one chunk. */
export class Slice implements Fill {
  records = 0;
  bytes = 0;
  sections = 0;
  readonly replayed: Replayed[] = [];
  readonly #folders = new Map<string, Buffer[]>();
  readonly #deadLetters: Buffer[] = [];

  constructor(
    private readonly config: Pick<LoaderConfig, 'purpose' | 'compression'>,
    private readonly room: Fill,
  ) {}

  get isFull(): boolean {
    return this.records >= this.room.records || this.bytes >= this.room.bytes || this.sections >= this.room.sections;
  }

  add({ folder, bytes }: Row): void {
    const rows = this.#folders.get(folder);
    if (rows) rows.push(bytes);
    else this.#folders.set(folder, [bytes]);
    this.#grow(bytes.length + 1, rows ? 0 : 1);
  }

  addDeadLetter(letter: DeadLetter): void {
    const json = Buffer.from(JSON.stringify(letter));
    this.#deadLetters.push(json);
    this.#grow(json.length, 1);
  }

  toChunk(): Buffer {
    const sections: Section[] = [];
    const body: Uint8Array[][] = [];
    for (const [folder, rows] of this.#folders) {
      const framed = CODECS[this.config.compression].frame(rows);
      const bytes = framed.reduce((size, part) => size + part.length, 0);
      const collectedAt = this.config.purpose === 'enriched-events' ? earliest(rows.map(collectorTimeOf)) : undefined;
      sections.push({ kind: 'rows', bytes, folder, records: rows.length, collectedAt });
      body.push(framed);
    }
    for (const json of this.#deadLetters) sections.push({ kind: 'deadLetter', bytes: json.length });
    return encodeChunk({ sections, replayed: this.replayed }, [...body.flat(), ...this.#deadLetters]);
  }

  #grow(bytes: number, sections: number): void {
    this.records++;
    this.bytes += bytes;
    this.sections += sections;
  }
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  return times.reduce((first, time) => (time === undefined ? first : Math.min(first ?? time, time)), undefined);
}
