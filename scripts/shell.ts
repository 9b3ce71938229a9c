import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

export const ROOT = resolve(__dirname, '..');
export const TAILRACE = [process.execPath, join(ROOT, 'dist/cjs/cli.js')];
export const CDK = [process.execPath, require.resolve('aws-cdk/bin/cdk'), '--no-notices'];

/** Starts a command in the project's folder, with its standard output piped. */
export function start([program = '', ...parameters]: readonly string[], options?: SpawnOptions): ChildProcess {
  return spawn(program, parameters, { cwd: ROOT, stdio: ['ignore', 'pipe', 'inherit'], ...options });
}

/** Gives a command's standard output, and rejects if it fails. */
export async function run(command: readonly string[], options?: SpawnOptions): Promise<string> {
  const child = start(command, options);
  const [output, [code, signal]] = await Promise.all([text(child.stdout as Readable), once(child, 'close')]);
  if (code !== 0) throw new Error(`${command.join(' ')} ended with ${signal ?? `code ${code}`}\n${output}`);
  return output;
}

/** Gives the first match in what a server prints. */
export function printed(output: Readable | null, pattern: RegExp): Promise<string> {
  let seen: string | undefined = '';
  return new Promise((found, failed) => {
    output?.on('end', () => failed(new Error(`The server ended before it printed ${pattern}:\n${seen}`)));
    output?.on('data', (chunk) => {
      if (seen === undefined) return;
      seen += chunk;
      const [match] = seen.match(pattern) ?? [];
      if (!match) return;
      seen = undefined;
      found(match);
    });
  });
}

export async function withFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'tailrace-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs a script's work, and prints a failure as one message. */
export function main(work: () => Promise<void>): void {
  work().catch((error: Error) => {
    console.error(`Failed: ${error.message}`);
    process.exitCode = 1;
  });
}
