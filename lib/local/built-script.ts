import { dirname, join } from 'node:path';

/** An entry point of scripts/build.ts, for a thread or process of its own. */
export function builtScript(name: 'emulator-thread' | 'function-process'): string {
  return join(dirname(require.resolve('tailrace/package.json')), 'dist', 'cjs', `${name}.js`);
}
