// Runs the real `cdk bootstrap`, `deploy` and `destroy` against moto, which must be on the PATH as `moto_server`.
import { deepEqual, equal, rejects } from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KinesisClient, ListStreamsCommand } from '@aws-sdk/client-kinesis';
import { GetFunctionConfigurationCommand, LambdaClient, ListEventSourceMappingsCommand } from '@aws-sdk/client-lambda';
import { clientConfig } from '../../lambda/aws/connection';
import { CONFIG_VARIABLE } from '../../lambda/stage/config';
import type { Json } from '../../lib/local/app/assembly';
import { findDeployment, stagesOf } from '../../lib/operations/deployment';
import { CDK, main, printed, run, start, withFolder } from '../shell';
import { synthesizeSmokeApp, withDeployed } from '../smoke/stack';
import { goOffline } from './offline';

/** Custom resources need a function to run. */
const UNSUPPORTED = /^(AWS::Kinesis::StreamConsumer$|AWS::CloudWatch::|Custom::)/;
const NEVER = new AbortController().signal;

main(async () => {
  goOffline();
  const moto = start(['moto_server', '--host', '127.0.0.1', '--port', '0'], {
    stdio: ['ignore', 'ignore', 'pipe'],
    // It would look for Docker to run a function.
    env: { ...process.env, DOCKER_HOST: 'tcp://127.0.0.1:0' },
  });
  try {
    const endpoint = await printed(moto.stderr, /http:\/\/127\.0\.0\.1:\d+(?=\D)/);
    goOffline(endpoint);
    // moto finds a template's bucket in its URL only under this host name.
    process.env.AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION = endpoint.replace('127.0.0.1', 'localhost');
    await withFolder(deployExampleApp);
    await withFolder(failSmokeTest);
  } finally {
    moto.kill();
  }
});

async function deployExampleApp(assembly: string): Promise<void> {
  await run([...CDK, 'synth', '--quiet', '--output', assembly]);
  leaveOutUnsupported(join(assembly, 'Tailrace.template.json'));
  await run([...CDK, 'bootstrap', '--app', assembly]);
  await withDeployed(assembly, NEVER, async () => {
    const lambda = new LambdaClient(clientConfig({}));
    const stages = stagesOf(await findDeployment({ stack: ['Tailrace'] }));
    deepEqual(
      stages.map(({ id }) => id),
      ['Inbox', 'Lake', 'OnlyFirefox'],
    );
    for (const { functionName: FunctionName, config } of stages) {
      const { Environment } = await lambda.send(new GetFunctionConfigurationCommand({ FunctionName }));
      deepEqual(JSON.parse(Environment?.Variables?.[CONFIG_VARIABLE] ?? ''), config);
      const { EventSourceMappings } = await lambda.send(new ListEventSourceMappingsCommand({ FunctionName }));
      equal(EventSourceMappings?.length, 1);
    }
  });
}

/** No function runs here, so this shows only that the smoke test deploys, and cleans up after a failure. */
async function failSmokeTest(assembly: string): Promise<void> {
  const streams = async (): Promise<number | undefined> => {
    const { StreamNames } = await new KinesisClient(clientConfig({})).send(new ListStreamsCommand());
    return StreamNames?.filter((name) => name.startsWith('Smoke')).length;
  };
  await synthesizeSmokeApp('Smoke', assembly);
  leaveOutUnsupported(join(assembly, 'Smoke.template.json'));
  const smokeTest = withDeployed(assembly, NEVER, async () => {
    throw new Error(`failed with ${await streams()} streams deployed`);
  });
  await rejects(smokeTest, { message: 'failed with 2 streams deployed' });
  equal(await streams(), 0);
}

/** A reference to what is left out gets a value that moto can take. */
function leaveOutUnsupported(file: string): void {
  const template = JSON.parse(readFileSync(file, 'utf8'));
  const standIns = new Map<string, Json>();
  for (const [id, { Type, Properties = {} }] of Object.entries<Json>(template.Resources)) {
    // CloudFormation ends a name that it makes up for a FIFO queue this way, and moto does not.
    if (Properties.FifoQueue) Properties.QueueName = `${id}.fifo`;
    if (!UNSUPPORTED.test(Type)) continue;
    standIns.set(id, Properties.StreamARN ?? '0');
    delete template.Resources[id];
  }
  const replace = (key: string, value: Json): Json =>
    key === 'DependsOn'
      ? value.filter((id: string) => !standIns.has(id))
      : (standIns.get(value?.Ref ?? value?.['Fn::GetAtt']?.[0]) ?? value);
  writeFileSync(file, JSON.stringify(template, replace));
}
