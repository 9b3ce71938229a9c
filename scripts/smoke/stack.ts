import { CDK, run } from '../shell';

export const SMOKE_APP = 'npx tsx scripts/smoke/app.ts';

export async function synthesizeSmokeApp(stackName: string, assembly: string): Promise<void> {
  await run([...CDK, 'synth', '--quiet', '--app', SMOKE_APP, '-c', `stackName=${stackName}`, '--output', assembly]);
}

/** Deploys an assembly's one stack for as long as `use` takes. It is removed after a failure or a Ctrl-C too. */
export async function withDeployed(assembly: string, stop: AbortSignal, use: () => Promise<void>): Promise<void> {
  const cdk = [...CDK, '--app', assembly];
  const failures: string[] = [];
  try {
    await run([...cdk, 'deploy', '--require-approval', 'never'], { signal: stop });
    await use();
  } catch (error) {
    failures.push((error as Error).message);
  }
  // Detached, so that the terminal's Ctrl-C does not reach it.
  await run([...cdk, 'destroy', '--force'], { detached: true }).catch(() =>
    failures.push('The stack may still be there, and billed. Delete it in the CloudFormation console.'),
  );
  if (failures.length > 0) throw new Error(failures.join('\n'));
}
