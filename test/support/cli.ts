import { execFile } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(__dirname, '../..');

/** Runs the built command line, and gives how it ended. CDK's own check of templates takes seconds, so it is off. */
export function tailrace(flags, { cwd = ROOT, env = {} } = {}) {
  const options = { cwd, env: { ...process.env, CDK_VALIDATION: 'false', ...env } };
  return new Promise((resolve) =>
    execFile(process.execPath, [join(ROOT, 'dist/cjs/cli.js'), ...flags], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}
