// Packs the package, and follows the README's steps for using it in an empty folder.
import { deepEqual, equal, ok } from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { main, ROOT, run, withFolder } from '../shell';
import { goOffline } from './offline';

const TARBALL = /PATH\/TO\/\S+\.tgz/;

main(() =>
  withFolder(async (packed) => {
    goOffline();
    // A git URL can be given in place of the tarball.
    const source = process.argv[2] ?? (await pack(packed));
    await withFolder(async (project) => {
      await followReadme(source, project);
      await run(['npx', 'cdk', 'synth', '--quiet', '--no-notices'], { cwd: project });
      await loadEntryPoints(project);
    });
    console.log('The installed package synthesizes, runs and loads.');
  }),
);

async function pack(folder: string): Promise<string> {
  await run(['npm', 'pack', '--silent', '--pack-destination', folder]);
  const tarball = join(folder, readdirSync(folder)[0] as string);
  console.log(await run(['npx', 'publint', '--strict', tarball]));
  console.log(await run(['npx', 'attw', '--format', 'ascii', tarball]));
  return tarball;
}

async function followReadme(source: string, project: string): Promise<void> {
  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
  const blocks = (language: string): string[] =>
    [...readme.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code as string);
  const [app, handler] = blocks('ts');
  const steps = blocks('sh').find((block) => TARBALL.test(block));
  ok(app && handler && steps, 'The README has lost its two snippets, or its steps for a tarball');
  writeFileSync(join(project, 'app.ts'), app);
  writeFileSync(join(project, 'only-firefox.ts'), handler);
  const env = { ...process.env, SOURCE: source };
  console.log(await run(['bash', '-ec', steps.replace(TARBALL, '"$SOURCE"')], { cwd: project, env }));

  const lake = join(project, 'out/Lake');
  const files = readdirSync(lake, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.gz'));
  const filed = files.map((name) => gunzipSync(readFileSync(join(lake, name))).toString());
  deepEqual(filed, [readFileSync(join(project, 'clicks.jsonl'), 'utf8')]);
}

async function loadEntryPoints(cwd: string): Promise<void> {
  const loads = {
    module: `import { Pipeline } from 'tailrace'; import { consumer } from 'tailrace/runtime';`,
    commonjs: `const { Pipeline } = require('tailrace'); const { consumer } = require('tailrace/runtime');`,
  };
  for (const [type, load] of Object.entries(loads)) {
    const script = `${load} console.log(typeof Pipeline, typeof consumer);`;
    equal(await run([process.execPath, `--input-type=${type}`, '--eval', script], { cwd }), 'function function\n');
  }
}
