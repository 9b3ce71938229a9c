import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MIB } from './limits';

const MAX_BYTES_IN_MEMORY = 16 * MIB;

export type ReadRange = (start: number, length: number) => Buffer;

/** Keeps a buffer's chunks while its files are written: the first few in memory, and the rest on disk. */
export class Spool {
  #bytesInMemory = 0;
  #bytesOnDisk = 0;
  #file?: number;

  add(bytes: Buffer): ReadRange {
    if (this.#bytesInMemory + bytes.length > MAX_BYTES_IN_MEMORY) return this.#addToDisk(bytes);
    this.#bytesInMemory += bytes.length;
    return (start, length) => bytes.subarray(start, start + length);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #addToDisk(bytes: Buffer): ReadRange {
    this.#file ??= openNamelessFile();
    writeFileSync(this.#file, bytes);
    // Made elsewhere, since a closure made here would keep `bytes` alive.
    const read = this.#readerAt(this.#bytesOnDisk);
    this.#bytesOnDisk += bytes.length;
    return read;
  }

  #readerAt(offset: number): ReadRange {
    return (start, length) => {
      const bytes = Buffer.allocUnsafe(length);
      const read = this.#file === undefined ? 0 : readSync(this.#file, bytes, 0, length, offset + start);
      if (read !== length) throw new Error(`The spool gave ${read} bytes of ${length}`);
      return bytes;
    };
  }
}

/** /tmp outlives a crash, and a file with no name does not. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `tailrace-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
