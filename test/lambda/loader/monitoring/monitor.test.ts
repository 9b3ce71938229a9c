import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { collectorTimeOf, createMonitor } from '../../../../lambda/loader/monitoring';
import { bundleHandler } from '../../../../lib/stage/bundle';

const NOW = Date.UTC(2024, 2, 1);
const failure = () => ({
  error: new Error('S3 is down'),
  failureCount: 2,
  firstAttemptAt: NOW - 500,
  retryDelay: 250.5,
});
const cleanUps = [];
afterEach(() => {
  for (const cleanUp of cleanUps.splice(0)) cleanUp();
});

async function udpListener() {
  const socket = createSocket('udp4');
  const datagrams = [];
  socket.on('message', (message) => datagrams.push(String(message)));
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  cleanUps.push(() => socket.close());
  const received = async (count) => {
    while (datagrams.length < count) await once(socket, 'message');
    return datagrams;
  };
  return { address: { hostname: '127.0.0.1', port: socket.address().port }, received };
}

async function httpListener(answer = (response) => response.end('ok')) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, body: await text(request) });
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUps.push(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return {
    requests,
    sentry: { dsn: `http://made-up-key@${host}/team/7` },
    snowplow: { collector: `http://${host}/`, appId: 'archiver' },
  };
}

function start(config) {
  const time = { now: NOW };
  const warn = jest.fn();
  const monitor = createMonitor(config, { clock: { now: () => time.now }, telemetry: { logger: { warn } } });
  return { monitor, time, warnings: () => warn.mock.calls.map(([, details]) => details) };
}

/** Empties `requests`, and gives the data of each tracked event by its schema's name. */
function takeEvents(requests) {
  const events = requests.splice(0).flatMap(({ body }) => JSON.parse(body).data);
  return Object.fromEntries(
    events.map((event) => {
      expect(event).toMatchObject({ e: 'ue', aid: 'archiver', tna: 'tailrace-loader', p: 'srv' });
      const { schema, data } = JSON.parse(Buffer.from(event.ue_px, 'base64url').toString()).data;
      return [/^iglu:com.snowplowanalytics.monitoring.kinesis\/(\w+)\/jsonschema\/1-0-0$/.exec(schema)[1], data];
    }),
  );
}

describe('StatsD', () => {
  test.each([
    [{}, 'snowplow.s3loader.count:12|c'],
    [{ prefix: 'acme.', tags: { stage: 'prod', team: 'data' } }, 'acme.count:12|c|#stage:prod,team:data'],
    [{ prefix: '' }, 'count:12|c'],
    [{ prefix: 'a:1|c\nb', tags: { 'k:|,\n': 'v|@,#\r\nx' } }, 'a_1_c_b.count:12|c|#k____:v______x'],
  ])('with %j gets %s', async (settings, datagram) => {
    const { address, received } = await udpListener();
    const { monitor } = start({ statsd: { ...address, ...settings } });
    monitor.fileWritten(12);
    await monitor.flush();
    expect(await received(1)).toEqual([datagram]);
  });

  test.each([
    [NOW - 61_999, 61],
    [NOW + 5000, 0],
  ])('gets the latency since %d as %d seconds', async (earliest, seconds) => {
    const { address, received } = await udpListener();
    const { monitor } = start({ statsd: { ...address, prefix: 'p' } });
    monitor.fileWritten(1, earliest);
    await monitor.flush();
    expect(await received(2)).toEqual(['p.count:1|c', `p.latency_collector_to_load:${seconds}|g`]);
  });
});

test('Sentry gets failed uploads and errors, with their stacks', async () => {
  const { sentry, requests } = await httpListener();
  const { monitor, warnings } = start({ sentry });
  monitor.fileWritten(1);
  monitor.uploadFailed(failure());
  monitor.error(new TypeError('The bad stream is gone'));
  await monitor.flush();
  const exceptions = requests.map(({ body }) => JSON.parse(body.split('\n')[2]).exception.values[0]);
  expect(exceptions.map(({ value }) => value).sort()).toEqual(['S3 is down', 'The bad stream is gone']);
  expect(exceptions[0].stacktrace.frames.length).toBeGreaterThan(0);
  expect(requests[0].url).toMatch(/^\/team\/api\/7\/envelope\/\?.*sentry_key=made-up-key/);
  expect(warnings()).toEqual([]);
});

test('the collector hears of the start, heartbeats, failed uploads, the shutdown and the restart', async () => {
  const { snowplow, requests } = await httpListener();
  const { monitor, time } = start({ snowplow });
  const started = { app_initialized: { applicationName: 'tailrace-loader' } };
  const heartbeat = { app_heartbeat: { interval: 300_000 } };
  const invoke = async (milliseconds) => {
    time.now += milliseconds;
    await monitor.flush();
    for (const { url } of requests) expect(url).toBe('/com.snowplowanalytics.snowplow/tp2');
    return takeEvents(requests);
  };
  expect(await invoke(0)).toEqual({ ...started, ...heartbeat });
  expect(await invoke(299_999)).toEqual({});
  expect(await invoke(1)).toEqual(heartbeat);
  monitor.uploadFailed(failure());
  monitor.shutdown();
  expect(await invoke(0)).toEqual({
    storage_write_failed: {
      storage: 'AMAZON_S3',
      failureCount: 2,
      initialFailureTime: NOW - 500,
      lastRetryPeriod: 251,
      message: 'S3 is down',
    },
    app_shutdown: {},
  });
  expect(await invoke(0)).toEqual(started);
});

test.each([
  ['refuses', (response) => response.writeHead(503).end(), 'The server answered with status 503'],
  ['hangs up', (response) => response.destroy(), 'The request failed: UND_ERR_SOCKET'],
])('a server that %s costs one warning', async (_, answer, reason) => {
  const { sentry, snowplow } = await httpListener(answer);
  const { monitor, warnings } = start({ sentry, snowplow });
  monitor.uploadFailed(failure());
  monitor.uploadFailed(failure());
  await monitor.flush();
  expect(warnings().sort((a, b) => a.destination.localeCompare(b.destination))).toEqual([
    { destination: 'Sentry', reason },
    { destination: 'Snowplow', reason },
  ]);
});

test('a server that never answers is waited for once, and holds up no other destination', async () => {
  const { sentry, snowplow } = await httpListener(() => {});
  const { address, received } = await udpListener();
  const { monitor, warnings } = start({ sentry, snowplow, statsd: address });
  monitor.uploadFailed(failure());
  monitor.fileWritten(3);
  await monitor.flush();
  expect(warnings().map(({ reason }) => reason)).toEqual(Array(2).fill('No answer within 2000 ms'));
  expect(await received(1)).toEqual(['snowplow.s3loader.count:3|c']);

  monitor.uploadFailed(failure());
  const nextTurn = new Promise((done) => setImmediate(done, 'waited'));
  expect(await Promise.race([monitor.flush(), nextTurn])).toBeUndefined();
});

test('a destination that cannot even be set up fails nothing', async () => {
  const { monitor, warnings } = start({ sentry: { dsn: 'secret-key' } });
  monitor.error(new Error('first'));
  await monitor.flush();
  expect(warnings()).toEqual([{ destination: 'Sentry', reason: expect.stringMatching(/Invalid URL$/) }]);
});

test('all three work from a bundle, far from node_modules, and let the process end', async () => {
  const { sentry, snowplow, requests } = await httpListener();
  const { address, received } = await udpListener();
  const folder = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  const entry = join(folder, 'entry.ts');
  writeFileSync(
    entry,
    `export { createMonitor as handler } from ${JSON.stringify(resolve('lambda/loader/monitoring'))}`,
  );
  bundleHandler(entry, join(folder, 'out'), { minify: true });
  expect(readdirSync(join(folder, 'out')).filter((name) => !name.endsWith('.mjs'))).toEqual([]);
  const script = `
    const { handler } = await import('./out/index.mjs');
    const monitor = handler(${JSON.stringify({ sentry, snowplow, statsd: address })}, { clock: Date, telemetry: { logger: console } });
    monitor.fileWritten(5);
    monitor.error(new Error('from the bundle'));
    await monitor.flush();`;
  const output = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { cwd: folder });
  expect(output).toEqual({ stdout: '', stderr: '' });
  expect(await received(1)).toEqual(['snowplow.s3loader.count:5|c']);
  expect(requests.map(({ url }) => url.split('/')[1]).sort()).toEqual([
    'com.snowplowanalytics.snowplow',
    'com.snowplowanalytics.snowplow',
    'team',
  ]);
});

test.each([
  ['app\tweb\t2020-01-01 00:00:00\t2024-02-29 23:30:00.123\tmore', Date.UTC(2024, 1, 29, 23, 30, 0, 123)],
  ['é\t\t\t2024-02-29 23:30:00', Date.UTC(2024, 1, 29, 23, 30)],
  ['\t\t\t2024-02-29 23:30:00.123456\t', Date.UTC(2024, 1, 29, 23, 30, 0, 123)],
  ['\t\t2024-02-29 23:30:00', undefined],
  ['\t\t\t\t2024-02-29 23:30:00', undefined],
  ['\t\t\t2024-13-29 23:30:00', undefined],
  ['', undefined],
])('the collector time of %j is %s', (row, time) => {
  expect(collectorTimeOf(Buffer.from(row))).toBe(time);
});
