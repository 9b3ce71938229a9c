import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { ROOT, tailrace } from '../support/cli';

const folder = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const filesIn = (path) =>
  readdirSync(join(folder, path), { recursive: true })
    .filter((name) => /\.(gz|json)$/.test(name))
    .map((name) => readFileSync(join(folder, path, name)));

test('the routing example files each order under its route, and sets the bad one aside', async () => {
  const flags = ['run', '--input', 'Inbox=orders.jsonl', '--out', join(folder, 'routing')];
  expect(await tailrace(flags, { cwd: join(ROOT, 'examples/routing') })).toMatchObject({ code: 0 });
  const filed = (path) => filesIn(`routing/${path}`).map((file) => JSON.parse(gunzipSync(file)));
  expect(filed('ByCountry/country=DE')).toEqual([
    { id: 'a1', total: 19.9, card: '****1111', customer: { country: 'DE' } },
  ]);
  expect(filed('ByCountry')).toHaveLength(1);
  expect(filed('ToReview')).toMatchObject([{ id: 'a2', total: 2400 }]);
  expect(filesIn('routing/dead-letters').map((file) => JSON.parse(file).error.message)).toEqual([
    'total cannot be converted to number',
  ]);
});

test('the webhook example posts exact bytes with its secret, through a failure and a refusal', async () => {
  const calls = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const count = calls.push({ body, token: request.headers.authorization, id: request.headers['idempotency-key'] });
    response.writeHead(count === 1 ? 503 : body === 'refuse' ? 422 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  writeFileSync(join(folder, 'in.txt'), '{ "n": 1.0 }\nrefuse\nlast\n');
  writeFileSync(join(folder, 'secrets.json'), '\uFEFF{ "shop/webhook-token": "hunter2" }\r\n');
  const flags = ['--input', `Orders=${join(folder, 'in.txt')}`, '--secrets', join(folder, 'secrets.json'), '--verbose'];
  const result = await tailrace(['run', ...flags, '--out', join(folder, 'webhook')], {
    cwd: join(ROOT, 'examples/custom-destination'),
    env: { WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/` },
  });
  server.close();

  expect(result).toMatchObject({ code: 0 });
  expect(calls.map(({ body }) => body)).toEqual(['{ "n": 1.0 }', '{ "n": 1.0 }', 'refuse', 'last']);
  expect(new Set(calls.map(({ token }) => token))).toEqual(new Set(['Bearer hunter2']));
  expect(new Set(calls.map(({ id }) => id)).size).toBe(3);
  expect(filesIn('webhook/dead-letters').map((file) => JSON.parse(file).payload.text)).toEqual(['refuse']);
  expect(result.stdout + result.stderr).not.toContain('hunter2');
});
