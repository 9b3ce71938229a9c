// Deploys a small pipeline to the account that AWS_PROFILE and AWS_REGION choose, checks it and removes it.
import { randomBytes } from 'node:crypto';
import { stopOnSignal } from '../../lib/cli/stop-on-signal';
import { main, withFolder } from '../shell';
import { checkPipeline } from './check';
import { synthesizeSmokeApp, withDeployed } from './stack';

main(async () => {
  // An ignored --profile would mean the wrong account.
  if (process.argv.length > 2) throw new Error('It takes no arguments. Choose with AWS_PROFILE and AWS_REGION.');
  const stack = `TailraceSmoke-${randomBytes(3).toString('hex')}`;
  const stop = stopOnSignal(() => console.error(`Removing ${stack}. Another Ctrl-C may leave it in place.`));
  await withFolder(async (assembly) => {
    await synthesizeSmokeApp(stack, assembly);
    await withDeployed(assembly, stop, () => checkPipeline(stack, stop));
  });
  console.log(`Passed, and ${stack} is removed.`);
});
