import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { summarize } from '../../../lambda/dead-letters/dead-letter';
import { localArn } from '../app/names';
import { shiftDate } from '../clock';
import { keepOnThisMachine } from './network-guard';
import { type InvokeMessage, OUTCOME_MARK, type Outcome } from './protocol';

type Handler = (event: unknown, context: object) => unknown;

const { env } = process;
const write = process.stdout.write.bind(process.stdout);
let clockOffset = 0;

shiftDate(() => clockOffset);
keepOnThisMachine();
// Ctrl-C reaches the whole process group, and the runner still has buffers to flush.
process.on('SIGINT', () => {});
process.on('disconnect', () => process.exit());
process.on('uncaughtException', (error) => {
  console.error(error);
  process.exit(1);
});
process.on('message', async (message: InvokeMessage) => {
  clockOffset = message.clockOffset;
  write(`${OUTCOME_MARK}${await invoke(message)}\n`);
});

async function invoke({ payload, requestId, deadline }: InvokeMessage): Promise<string> {
  try {
    const handler = await load();
    const value = await handler(JSON.parse(payload), {
      awsRequestId: requestId,
      functionName: env.AWS_LAMBDA_FUNCTION_NAME,
      functionVersion: env.AWS_LAMBDA_FUNCTION_VERSION,
      invokedFunctionArn: localArn('lambda', `function:${env.AWS_LAMBDA_FUNCTION_NAME}`),
      memoryLimitInMB: env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
      getRemainingTimeInMillis: () => deadline - Date.now(),
    });
    return JSON.stringify({ value } satisfies Outcome);
  } catch (error) {
    const { name, message } = summarize(error);
    return JSON.stringify({ error: { errorType: name, errorMessage: message } } satisfies Outcome);
  }
}

async function load(): Promise<Handler> {
  const [, base, name = ''] = env._HANDLER?.match(/^(.*)\.([^.]+)$/) ?? [];
  const file = ['js', 'mjs', 'cjs'].map((extension) => `${base}.${extension}`).find(existsSync);
  const module = file && (await import(pathToFileURL(file).href));
  const handler = module?.[name] ?? module?.default?.[name];
  if (typeof handler !== 'function') throw new Error(`The function's code has no handler ${env._HANDLER}`);
  return handler;
}
