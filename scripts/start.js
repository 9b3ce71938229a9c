// Runs the example app on this machine, with sample data unless the arguments bring their own.
const { mkdirSync, writeFileSync } = require('node:fs');
const { resolve } = require('node:path');

const SAMPLE = 'cdk.out/sample-clicks.jsonl';

const given = process.argv.slice(2);
if (!given.some((argument) => /^(--(input|config|app|serve)\b|-[ia])/.test(argument))) {
  mkdirSync('cdk.out', { recursive: true });
  writeFileSync(SAMPLE, `${require('../examples/clicks/sample').join('\n')}\n`);
  given.push('--input', `Inbox=${SAMPLE}`);
}
process.argv = [process.execPath, resolve('dist/cjs/cli.js'), 'run', ...given];
require('../dist/cjs/cli.js');
