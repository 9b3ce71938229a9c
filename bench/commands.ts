import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { localEnvironment } from '../lib/local/environment';
import { scratch } from './bundles';
import { clicks, USUAL } from './data';
import { median } from './measure';
import { figure, type Session, type Tables, table } from './section';

const CLI = 'dist/cjs/cli.js';
const MANY_STACKS = 'Synthesis of ten example stacks';
/** Nothing listens there. The runner gives its functions an address of its own. */
const NOWHERE = 'http://127.0.0.1:9';

/** Whole processes, from start to exit. */
export async function commands({ runtime, wants }: Session): Promise<Tables> {
  const app = buildApp();
  const run = (count: number): string[] => {
    const input = join(scratch, 'clicks.jsonl');
    const lines = clicks({ ...USUAL, count }).map(({ data }) => data);
    writeFileSync(input, lines.join('\n'));
    const appCommand = `"${runtime.path}" "${app}" 1`;
    return [CLI, 'run', '--app', appCommand, '--input', `Inbox=${input}`, '--out', join(scratch, `out-${count}`)];
  };
  const all: [name: string, rounds: number, parameters: () => string[]][] = [
    ['Node alone', 5, () => ['-e', '']],
    ['`tailrace --help`', 5, () => [CLI, '--help']],
    ['Synthesis of the example stack', 3, () => [app, '1']],
    [MANY_STACKS, 1, () => [app, '10']],
    ['`tailrace run`, 1,000 lines', 1, () => run(1000)],
    ['`tailrace run`, 10,000 lines', 1, () => run(10_000)],
  ];
  const env = { PATH: process.env.PATH, ...localEnvironment(NOWHERE), CDK_OUTDIR: join(scratch, 'cdk.out') };
  const secondsFor = (parameters: string[]): number => {
    const startedAt = performance.now();
    execFileSync(runtime.path, parameters, { env, stdio: 'pipe' });
    return (performance.now() - startedAt) / 1000;
  };
  const rows: string[][] = [];
  for (const [name, length, parameters] of all) {
    if (!wants(name, name === MANY_STACKS)) continue;
    rows.push([name, figure(median(Array.from({ length }, parameters).map(secondsFor)), 2)]);
  }
  return { commands: table(['Command', 'Seconds'], rows) };
}

/** Compiled beforehand and against the built package, so that only synthesis is timed. */
function buildApp(): string {
  const outfile = join(scratch, 'app.cjs');
  const library = resolve('dist/cjs/index.js');
  buildSync({
    entryPoints: ['bench/app.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    alias: { tailrace: library },
    external: [library, 'aws-cdk-lib', 'constructs'],
    define: { __dirname: JSON.stringify(resolve('examples/clicks')) },
  });
  return outfile;
}
