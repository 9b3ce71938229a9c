import { CDK, COMPILER_OPTIONS, type Files, json, type Project, TAILRACE_RANGE, tested } from './project';

export function stageFiles({ name, tailrace }: Project): Files {
  return {
    'package.json': json({
      name,
      version: '0.1.0',
      // As an ES module it lets a bundler leave out the parts of Tailrace that it does not use.
      type: 'module',
      exports: './dist/index.js',
      types: './dist/index.d.ts',
      files: ['dist'],
      scripts: { prepack: 'tsc', test: 'tsc && tsx --test test/stage.test.ts' },
      // The app's own copy must be the only one, or it would not know this stage's Reject.
      peerDependencies: { tailrace: TAILRACE_RANGE },
      devDependencies: { ...CDK, tailrace, ...tested('@types/node', 'tsx', 'typescript') },
    }),
    'tsconfig.json': json({
      compilerOptions: { ...COMPILER_OPTIONS, declaration: true, rootDir: 'src', outDir: 'dist' },
      include: ['src'],
    }),
    '.gitignore': 'node_modules/\ndist/\n*.tgz\n',
    'src/index.ts': `import { defineProcessor, Reject } from 'tailrace/runtime';

export const label = defineProcessor({
  name: 'label',
  description: 'Adds a fixed label to each record',
  version: 1,
  settings: {
    text: { type: 'string', label: 'Text', group: 'Label', required: true },
    field: { type: 'string', label: 'Field', group: 'Label', default: 'label' },
  },
  errors: { LABEL_01: 'Give a name with no dot in it.' },
  *check({ field }) {
    if (field.includes('.')) yield { setting: 'field', code: 'LABEL_01' };
  },
  process(data, { config }) {
    if (typeof data !== 'object' || Array.isArray(data)) throw new Reject('label needs a JSON object');
    return [{ ...data, [config.field]: config.text }];
  },
});
`,
    'test/stage.test.ts': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { steps } from 'tailrace/runtime';
import { label } from '../src/index.js';

test('each record gets the label', async () => {
  const labelled = steps().use(label({ text: 'web' }));
  assert.deepEqual(await labelled.test([{ id: 1 }]), [{ data: { id: 1, label: 'web' } }]);
});

test('every mistake in a config is reported', async () => {
  const labelled = steps().use(label({ text: '', field: 'a.b' }));
  await assert.rejects(labelled.test([]), /REQUIRED.*LABEL_01/s);
});
`,
  };
}
