import { fork } from 'node:child_process';

/** Has lifion-kinesis `put` values, or handle so many `batches` and stop. Gives what it handled. */
export function runLifion(job) {
  const env = { ...process.env, AWS_SDK_JS_SUPPRESS_MAINTENANCE_MODE_MESSAGE: '1' };
  return new Promise((resolve, reject) => {
    fork(`${__dirname}/lifion-worker.js`, { env, timeout: 100_000 })
      .on('message', resolve)
      .on('close', (code) => reject(new Error(`lifion-kinesis ended with ${code}`)))
      .send(job);
  });
}
