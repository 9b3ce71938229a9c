import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LocalClock } from '../../../lib/local/clock';
import { LocalFunction } from '../../../lib/local/functions/local-function';
import { isOnThisMachine, keepOnThisMachine } from '../../../lib/local/functions/network-guard';

describe('a local function', () => {
  const directory = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
  const clock = new LocalClock();
  const environment = { GIVEN: 'yes', AWS_ENDPOINT_URL_S3: 'http://127.0.0.1:0' };
  const definition = {
    name: 'f',
    directory,
    handler: 'index.handler',
    environment,
    timeoutSeconds: 60,
    memorySize: 128,
  };
  const cloud = { endpoint: 'http://127.0.0.1:0', clock };
  const code = new LocalFunction(definition, cloud);
  const evaluate = (source, onLine?) => code.invoke(JSON.stringify(source), onLine);

  beforeAll(() => writeFileSync(join(directory, 'index.js'), 'exports.handler = async (source) => eval(source);'));
  afterAll(() => {
    code.close();
    rmSync(directory, { recursive: true });
  });

  test("sees the template's variables, and not the user's or another endpoint", async () => {
    const { value } = await evaluate('process.env');
    expect(value.GIVEN).toBe('yes');
    expect(Object.keys(value).filter((name) => /^(HOME|AWS_ENDPOINT_URL_S3)$/.test(name))).toEqual([]);
  });

  test('follows the clock when it skips', async () => {
    clock.skipTo(Date.UTC(2100, 5));
    const { value } = await evaluate('[new Date(), new Date(Date.now()), new Date(0)].map((d) => d.getFullYear())');
    expect(value).toEqual([2100, 2100, 1970]);
  });

  test('has its output read before its outcome, even with no last newline', async () => {
    const lines = [];
    await evaluate('console.log("one"); process.stdout.write("two")', (line) => lines.push(line));
    expect(lines).toEqual(['one', 'two']);
  });

  test.each([
    ['throw new RangeError("no")', 'RangeError'],
    ['process.exit(0)', 'Runtime.ExitError'],
    ['new Promise(() => setTimeout(() => { throw new Error("stray") }))', 'Runtime.ExitError'],
  ])('fails for %s, and then works again', async (source, errorType) => {
    expect(await evaluate(source)).toMatchObject({ error: { errorType } });
    expect(await evaluate('1 + 1')).toEqual({ value: 2 });
  });

  test('adds no exit listener for each process, which Node would warn of past ten', async () => {
    const listeners = process.listenerCount('exit');
    const other = new LocalFunction(definition, cloud);
    await other.invoke('"1"');
    const added = process.listenerCount('exit') - listeners;
    other.close();
    expect(added).toBe(0);
  });

  test('is killed at its timeout', async () => {
    const hasty = new LocalFunction({ ...definition, timeoutSeconds: 0.3 }, cloud);
    expect(await hasty.invoke('"for (;;);"')).toMatchObject({ error: { errorType: 'Sandbox.Timedout' } });
  });
});

describe('the network guard', () => {
  test.each(['localhost', 'LOCALHOST', '127.0.0.1', '127.9.9.9', '::1', '::ffff:127.0.0.1'])('allows %s', (host) => {
    expect(isOnThisMachine(host)).toBe(true);
  });

  test.each(['db.invalid', '192.0.2.1', '127.0.0.1.invalid', 'localhost.invalid', '2001:db8::1'])(
    'refuses %s',
    (host) => {
      expect(isOnThisMachine(host)).toBe(false);
    },
  );

  test('stops connections, datagrams and lookups before they start', async () => {
    const reached = [];
    const errors = [];
    const call = (...parameters) => reached.push(parameters);
    const note = (error) => errors.push(error.message);
    const tcpSocket = { connect: call, destroy: note };
    const udpSocket = { send: call, connect: call };
    const resolver = { lookup: call, resolveTxt: call };
    keepOnThisMachine({ tcpSocket, udpSocket, resolvers: [resolver] });

    for (const host of ['db.invalid', 'localhost']) {
      tcpSocket.connect({ host, port: 1 });
      tcpSocket.connect([{ host, port: 1 }, note]);
      tcpSocket.connect(1, host);
      udpSocket.send('text', 1, host, note);
      udpSocket.connect(1, host, note);
      resolver.lookup(host, note);
    }
    resolver.resolveTxt('db.invalid', note);
    await new Promise(setImmediate);
    expect(reached).toHaveLength(6);
    expect(JSON.stringify(reached)).not.toContain('invalid');
    expect(errors).toEqual(Array(7).fill(expect.stringContaining('db.invalid, which is off this machine')));
  });
});
