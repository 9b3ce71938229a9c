import { spawnSync } from 'node:child_process';
import { ROOT } from '../support/cli';

test.each([
  ['commonjs', "const { consumer } = require('tailrace/runtime');"],
  ['module', "import { consumer } from 'tailrace/runtime';"],
])('a %s script that only imports the runtime prints nothing and exits by itself', (type, load) => {
  const flags = [`--input-type=${type}`, '--eval', `${load} console.log(typeof consumer);`];
  // The timeout only ends a script that would hang.
  const ended = spawnSync(process.execPath, flags, { cwd: ROOT, encoding: 'utf8', timeout: 25_000 });
  expect(ended).toMatchObject({ status: 0, stdout: 'function\n', stderr: '' });
});
