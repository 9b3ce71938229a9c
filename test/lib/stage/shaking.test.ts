import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundleHandler } from '../../../lib/stage/bundle';
import { ROOT } from '../../support/cli';

const folder = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

test("a plain consumer's bundle holds nothing of steps or secrets, and keeps what it imports on demand", () => {
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/tailrace'));
  writeFileSync(join(folder, 'größe.js'), 'export const size = 42;');
  writeFileSync(
    join(folder, 'entry.js'),
    `import { consumer } from 'tailrace/runtime';
     export const handler = consumer((record) => record);
     import('./größe.js').then(({ size }) => process.stdout.write(String(size)));`,
  );
  const bundle = join(folder, 'bundle');
  bundleHandler(join(folder, 'entry.js'), bundle);
  const code = readdirSync(bundle).map((file) => readFileSync(join(bundle, file), 'utf8'));
  expect(code.join('').match(/tailrace:plan|BAD_FIELD_PATH|secretArn|GetSecretValue|GetParameter/g)).toBeNull();
  expect(execFileSync(process.execPath, [join(bundle, 'index.mjs')], { encoding: 'utf8' })).toBe('42');
});
