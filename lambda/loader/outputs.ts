import type { ChunkHeader, Replayed } from './chunk';
import { joinKey } from './keys';
import { earliest } from './slice';
import type { ReadRange } from './spool';

/** One thing to write for a sealed buffer. */
export type Output = FileOutput | DeadLetterOutput | ReceiptOutput;

export interface FileOutput {
  readonly kind: 'file';
  readonly folder: string;
  readonly pieces: (() => Buffer)[];
  bytes: number;
  records: number;
  collectedAt?: number;
}

export interface DeadLetterOutput {
  readonly kind: 'deadLetter';
  readonly read: () => Buffer;
  readonly bytes: number;
}

export interface ReceiptOutput extends Replayed {
  readonly kind: 'receipt';
  readonly bytes: 0;
}

/** Gathers a buffer's outputs from its chunks. A seal's cursor counts along them, so their order is a stored format. */
export class Outputs {
  readonly #files = new Map<string, FileOutput>();
  readonly #others: Output[] = [];

  add({ sections, replayed }: ChunkHeader, readBody: ReadRange): void {
    let start = 0;
    for (const section of sections) {
      const read = readBody.bind(undefined, start, section.bytes);
      start += section.bytes;
      if (section.kind === 'deadLetter') {
        this.#others.push({ kind: 'deadLetter', read, bytes: section.bytes });
        continue;
      }
      // Two spellings of one folder would give two files one key.
      const folder = joinKey(section.folder);
      const file = this.#files.get(folder) ?? { kind: 'file', folder, pieces: [], bytes: 0, records: 0 };
      this.#files.set(folder, file);
      file.pieces.push(read);
      file.bytes += section.bytes;
      file.records += section.records;
      file.collectedAt = earliest([file.collectedAt, section.collectedAt]);
    }
    for (const keys of replayed) this.#others.push({ kind: 'receipt', bytes: 0, ...keys });
  }

  inOrder(): Output[] {
    return [...this.#files.values(), ...this.#others];
  }
}
