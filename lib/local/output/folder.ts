import { createHash } from 'node:crypto';
import { appendFile, mkdir, readFile, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Lists what the last run wrote, one path a line, so that the next run removes that and nothing else. */
const LIST = '.tailrace-files';
const MAX_NAME_BYTES = 255;
const UNSAFE = process.platform === 'win32' ? /[\p{Cc}\\<>:"|?*]/gu : /\p{Cc}/gu;

/** The folder that a run writes to, which may also hold the user's own files. */
export class OutputFolder {
  private constructor(readonly directory: string) {}

  /** Creates it at once, so that a folder that cannot be written fails before the work is done. */
  static async open(directory: string): Promise<OutputFolder> {
    try {
      await mkdir(directory, { recursive: true });
      await appendFile(join(directory, LIST), '');
    } catch (error) {
      throw new Error(`Cannot write to ${directory}: ${(error as Error).message}`);
    }
    return new OutputFolder(directory);
  }

  async removeLastRun(): Promise<void> {
    const list = join(this.directory, LIST);
    for (const path of (await readFile(list, 'utf8')).split('\n').filter(Boolean).map(safePath)) {
      await rm(join(this.directory, path), { force: true });
      // It fails at the first folder that still holds something.
      for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) {
        if (await rmdir(join(this.directory, folder)).catch(() => true)) break;
      }
    }
    await writeFile(list, '');
  }

  /** Gives the file's path. It never overwrites. */
  async write(key: string, bytes: Buffer): Promise<string> {
    const path = safePath(key);
    const file = join(this.directory, path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, bytes, { flag: 'wx' });
    await appendFile(join(this.directory, LIST), `${path}\n`);
    return file;
  }
}

/** S3 allows keys that would leave the folder, or that no file system takes. */
function safePath(key: string): string {
  return key.split('/').map(safeName).join('/');
}

function safeName(segment: string): string {
  const name = /^\.{0,2}$/.test(segment)
    ? `_${segment}_`
    : segment.replace(UNSAFE, (character) => `%${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
  if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  const characters = [...name];
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 16);
  return `${characters.slice(0, 40).join('')}~${hash}~${characters.slice(-16).join('')}`;
}
