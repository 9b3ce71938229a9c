import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Metafile } from 'esbuild';
import { PLAN_MEMBER, type Plan } from '../../lambda/steps/plan';
import { localEnvironment } from '../local/environment';
import type { FunctionSettings } from './function';

const TIME_LIMIT_SECONDS = 60;

/** Answers on a pipe of its own, since the entry may print. A number made of a CDK token is NaN. */
const SCRIPT = `
import { writeFileSync } from 'node:fs';
const isToken = (value) => typeof value === 'string' && value.includes('\${Token[');
const hasTokens = Object.entries(process.env).some(([name, value]) => name !== 'AWS_REGION' && isToken(value));
const isPending = (value) => [value].flat().some((item) => isToken(item) || (hasTokens && Number.isNaN(item)));
const answer = await import(process.argv[1])
  .then(({ handler }) => ({ plan: handler?.['${PLAN_MEMBER}']?.(isPending) }))
  .catch((error) => ({ error: String(error) }));
writeFileSync(3, JSON.stringify(answer, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
process.exit();
`;

/** Any other entry is never run at synthesis. */
export function isMadeOfStages({ inputs, outputs }: Metafile): boolean {
  const hasPlan = Object.keys(outputs).some(
    (file) => file.endsWith('.mjs') && existsSync(file) && readFileSync(file).includes(PLAN_MEMBER),
  );
  const users = Object.entries(inputs).flatMap(([file, { imports }]) =>
    imports.filter(({ original }) => original === 'tailrace/runtime').map(({ kind }) => ({ file, kind })),
  );
  // `require` brings in the whole runtime, used or not.
  const isShaken = users.every(({ kind }) => kind === 'import-statement');
  return hasPlan && (isShaken || users.some(({ file }) => /\b(steps|defineOrigin)\b/.test(readFileSync(file, 'utf8'))));
}

/** Loads the bundle in a process that has the function's variables and no way into AWS. No `init` runs. */
export function readPlan(
  bundle: string,
  entry: string,
  region: string,
  { environment, bundling }: FunctionSettings,
): { plan?: Plan; error?: string } {
  // The project's packages stand in for those of a layer.
  const link = join(bundle, 'node_modules');
  const packages = createRequire(resolve(entry)).resolve.paths('package')?.find(existsSync);
  if (packages && bundling?.externalModules) symlinkSync(packages, link, 'junction');
  const { output, error, status, signal } = spawnSync(
    process.execPath,
    ['--input-type=module', '--eval', SCRIPT, pathToFileURL(join(bundle, 'index.mjs')).href],
    {
      // NODE_OPTIONS may name a file that only a layer has.
      env: { ...environment, NODE_OPTIONS: '', ...localEnvironment('http://127.0.0.1:0'), AWS_REGION: region },
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
      timeout: TIME_LIMIT_SECONDS * 1000,
      killSignal: 'SIGKILL',
    },
  );
  rmSync(link, { force: true });
  if (error) return { error: `It did not load within ${TIME_LIMIT_SECONDS} seconds (${error.message}).` };
  const answer = output[3]?.toString();
  return answer ? JSON.parse(answer) : { error: `It ended its process with ${signal ?? `code ${status}`}.` };
}
