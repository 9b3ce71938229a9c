import { readdirSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { type BuildOptions, buildSync } from 'esbuild';
import { bundleHandler } from '../lib/stage/bundle';
import { dependencies, peerDependencies } from '../package.json';

rmSync('dist', { recursive: true, force: true });

const library: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  // Development dependencies are compiled in. That keeps ES-only packages loadable under any test runner.
  external: ['tailrace/package.json', ...Object.keys({ ...dependencies, ...peerDependencies })],
};

buildSync({
  ...library,
  entryPoints: {
    index: 'lib/index.ts',
    runtime: 'lambda/index.ts',
    cli: 'bin/tailrace.ts',
    'emulator-thread': 'lib/local/cloud/emulator-thread.ts',
    'function-process': 'lib/local/functions/function-process.ts',
  },
  outdir: 'dist/cjs',
});

// What bundlers read, so that a handler holds only the parts that it uses.
buildSync({
  ...library,
  entryPoints: { runtime: 'lambda/index.ts' },
  outdir: 'dist/esm',
  format: 'esm',
  splitting: true,
  outExtension: { '.js': '.mjs' },
});

for (const file of readdirSync('lambda/handlers')) {
  bundleHandler(`lambda/handlers/${file}`, `dist/handlers/${basename(file, '.ts')}`, { minify: true });
}
