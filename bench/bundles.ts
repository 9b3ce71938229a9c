import { existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { type BuildOptions, buildSync } from 'esbuild';
import { builtInHandler, bundleHandler } from '../lib/stage/bundle';

export const scratch = mkdtempSync(join(tmpdir(), 'tailrace-bench-'));
symlinkSync(resolve('node_modules'), join(scratch, 'node_modules'), 'junction');
process.on('exit', () => rmSync(scratch, { recursive: true }));

/** A file that Node can load, and the name under which it exports a handler. */
export type Code = () => readonly [file: string, exportName: string];

const STYLES = {
  installed: { packages: 'external' },
  /** As CDK's `NodejsFunction` bundles unless told otherwise. */
  cdkDefault: { external: ['@aws-sdk/*', '@smithy/*'] },
  minified: { minify: true, mainFields: ['module', 'main'] },
} satisfies Record<string, BuildOptions>;

/** One of Tailrace's own handlers, from the built package. */
export function builtIn(name: string): Code {
  return () => [join(builtInHandler(name), 'index.mjs'), 'handler'];
}

/** A user's handler, bundled against the built package as synthesis would bundle it. */
export function deployed(name: string): Code {
  return () => {
    const outdir = join(scratch, name);
    const alias = { 'tailrace/runtime': resolve('dist/esm/runtime.mjs') };
    if (!existsSync(outdir)) bundleHandler(`bench/contenders/tailrace/${name}.ts`, outdir, { alias });
    return [join(outdir, 'index.mjs'), 'handler'];
  };
}

export function compiled(path: string, exportName: string, style: keyof typeof STYLES = 'installed'): Code {
  return () => {
    const outfile = join(scratch, style, `${path}.cjs`);
    const entryPoints = [`bench/${path}.ts`];
    if (!existsSync(outfile)) buildSync({ ...STYLES[style], entryPoints, outfile, bundle: true, platform: 'node' });
    return [outfile, exportName];
  };
}
