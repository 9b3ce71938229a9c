import { devDependencies, peerDependencies, version } from '../../../package.json';

/** By path. Templates are source code, since `npm pack` would drop a .gitignore and the build copies no files. */
export type Files = Record<string, string>;

export const TAILRACE = { tailrace: `^${version}` };
export const CDK = peerDependencies;

export const COMPILER_OPTIONS = {
  target: 'es2023',
  module: 'nodenext',
  types: ['node'],
  strict: true,
  skipLibCheck: true,
};

/** The versions that Tailrace itself is tested with. */
export function tested(...names: (keyof typeof devDependencies)[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, devDependencies[name]]));
}

export function json(value: object): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}
