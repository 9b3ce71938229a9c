import { Writable } from 'node:stream';

function capture(isTTY) {
  const chunks = [];
  const stream = new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) });
  const bytes = () => Buffer.concat(chunks);
  const lines = () => bytes().toString().split('\n').slice(0, -1);
  return Object.assign(stream, {
    isTTY,
    bytes,
    lines,
    text: () => bytes().toString(),
    json: () => JSON.parse(bytes()),
  });
}

/** Runs a command, and gives its result with what it printed. */
export async function onTerminal(command, { isTTY = false } = {}) {
  const terminal = { out: capture(isTTY), err: capture(isTTY) };
  return { isSuccess: await command(terminal), ...terminal };
}

export const stageEntry = (config, id = config.stage) => ({
  kind: 'stage',
  id,
  path: `Test/${id}`,
  functionName: 'function',
  logGroup: `/logs/${id}`,
  config,
});
