// Runs the smoke test's own steps against the local runner, in place of a deployed stack.
import { once } from 'node:events';
import { main, printed, start, TAILRACE, withFolder } from '../shell';
import { checkPipeline } from '../smoke/check';
import { SMOKE_APP } from '../smoke/stack';

main(() =>
  withFolder(async (out) => {
    const runner = start([...TAILRACE, 'run', '--serve', '--app', SMOKE_APP, '-c', 'stackName=Smoke', '--out', out]);
    const ended = once(runner, 'close');
    try {
      const endpoint = await printed(runner.stdout, /http:\/\/127\.0\.0\.1:\d+(?= )/);
      await checkPipeline('Smoke', new AbortController().signal, endpoint);
    } finally {
      runner.kill();
      await ended;
    }
  }),
);
