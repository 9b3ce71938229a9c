import { readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { BuildOptions, Metafile } from 'esbuild';

/** How esbuild bundles an `entry`. */
export interface BundlingOptions extends Pick<BuildOptions, 'alias' | 'define' | 'loader' | 'mainFields' | 'tsconfig'> {
  /**
   * Packages to leave out of the bundle, such as those that a layer supplies.
   * @default - none: the AWS SDK is bundled too, so the version that you tested is the one that runs
   */
  readonly externalModules?: string[];
  /**
   * Whether to shorten names too. White space is always removed.
   * @default false
   */
  readonly minify?: boolean;
  /**
   * Whether stack traces name your source lines. It slows cold starts.
   * @default false
   */
  readonly sourceMap?: boolean;
}

export const HANDLER = 'index.handler';

/** Writes `index.mjs`, exporting the entry's `handler`. What is imported on demand goes into files of its own. */
export function bundleHandler(entry: string, outdir: string, options: BundlingOptions = {}): Metafile {
  const { externalModules, minify, sourceMap, define, ...rest } = options;
  // Loaded here, so that an app with no `entry` does not pay for it.
  const { buildSync } = require('esbuild') as typeof import('esbuild');
  const { metafile } = buildSync({
    // The SDK's ES modules shake down to the commands in use.
    mainFields: ['module', 'main'],
    ...rest,
    stdin: { contents: `export { handler } from ${JSON.stringify(resolve(entry))};`, resolveDir: process.cwd() },
    outdir,
    entryNames: 'index',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    // Lambda has Node 24, but the local runner loads the same files.
    target: 'node20.20',
    external: externalModules,
    minifyWhitespace: true,
    minifySyntax: true,
    minifyIdentifiers: minify,
    sourcemap: sourceMap,
    // What bundled CommonJS code expects to find.
    banner: { js: "const require=process.getBuiltinModule('module').createRequire(import.meta.url);" },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename', ...define },
    logLevel: 'silent',
    metafile: true,
    absWorkingDir: process.cwd(),
  });
  removeUnreachable(outdir, metafile);
  return metafile;
}

/** esbuild writes a file for each `import()`, even one in code that it has shaken out. */
function removeUnreachable(outdir: string, { outputs }: Metafile): void {
  const files = Object.keys(outputs).map((path) => basename(path));
  const unreached = new Set(files.filter((file) => file.endsWith('.mjs') && file !== 'index.mjs'));
  const reached = ['index.mjs'];
  for (const file of reached) {
    const code = readFileSync(join(outdir, file), 'utf8');
    // By the hash at the end of a name, since the rest may be escaped in the code.
    for (const name of unreached) {
      if (code.includes(name.slice(name.lastIndexOf('-'))) && unreached.delete(name)) reached.push(name);
    }
  }
  for (const file of unreached) for (const end of ['', '.map']) rmSync(join(outdir, file + end), { force: true });
}

/** The folder of a handler from lambda/handlers, bundled when the package was built. */
export function builtInHandler(name: string): string {
  return join(dirname(require.resolve('tailrace/package.json')), 'dist', 'handlers', name);
}
