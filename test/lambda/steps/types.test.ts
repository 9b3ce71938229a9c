import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

test('the published types follow a record through its steps, and refuse mistakes', () => {
  const tsc = join(__dirname, '../../../node_modules/.bin/tsc');
  const { stdout, status } = spawnSync(tsc, ['-p', join(__dirname, 'fixtures')], { encoding: 'utf8' });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});
