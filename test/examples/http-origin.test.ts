import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';

const root = join(__dirname, '../..');
const orders = Array.from({ length: 250 }, (_, index) => ({ id: `order-${index}`, customer: `customer-${index % 7}` }));

test('the example pages through an API that fails once, and files each order once and in order', async () => {
  const asked = [];
  const api = createServer((request, response) => {
    const query = new URL(request.url, 'http://127.0.0.1').searchParams;
    if (asked.push(query.get('after')) === 2) return response.writeHead(503).end();
    const start = orders.findIndex(({ id }) => id === query.get('after')) + 1;
    response.end(JSON.stringify(orders.slice(start, start + Number(query.get('limit')))));
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  const out = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
  try {
    await promisify(execFile)(process.execPath, [join(root, 'dist/cjs/cli.js'), 'run', '--out', out], {
      cwd: join(root, 'examples/http-origin'),
      env: { ...process.env, CDK_VALIDATION: 'false', ORDERS_URL: `http://127.0.0.1:${api.address().port}/orders` },
    });
    const filed = readdirSync(join(out, 'Archive'), { recursive: true })
      .filter((name) => name.endsWith('.gz'))
      .sort()
      .flatMap((name) =>
        gunzipSync(readFileSync(join(out, 'Archive', name)))
          .toString()
          .trimEnd()
          .split('\n'),
      )
      .map((line) => JSON.parse(line));
    const byCustomer = (items) => items.toSorted((a, b) => a.customer.localeCompare(b.customer));
    expect(byCustomer(filed)).toEqual(byCustomer(orders));
    expect(asked.slice(0, 5)).toEqual([null, 'order-99', 'order-99', 'order-199', 'order-249']);
  } finally {
    api.close();
    rmSync(out, { recursive: true, force: true });
  }
});
