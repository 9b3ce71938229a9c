import { createHash } from 'node:crypto';
import { App, type RemovalPolicy, Stack } from 'aws-cdk-lib';
import { type IKey, Key } from 'aws-cdk-lib/aws-kms';
import { Pipeline } from '../pipeline/pipeline';
import { report } from '../validation/problems';
import { readSnowplowConfig } from './config';
import { SnowplowLoader } from './snowplow-loader';

const KEY_ARN = /^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/[\w-]+$/;
const MAX_NAME_LENGTH = 100;

/** Adds the stack for a Snowplow S3 loader's config. If the config has problems, it throws one error with them all. */
export function addConfigStack(app: App, file: string, removalPolicy?: RemovalPolicy): Stack {
  const { config, problems } = readSnowplowConfig(file, process.env);
  if (problems.length > 0) throw new Error(problems.map((problem) => `BAD_CONFIG: ${problem}`).join('\n'));
  const stack = new Stack(app, stackNameOf(config.appName), {
    description: `Tailrace: loads ${config.streamName} into ${config.bucketName}`,
    env: { region: config.region },
  });
  const pipeline = new Pipeline(stack, 'Pipeline', {
    encryptionKey: contextKey(stack, 'encryptionKey'),
    removalPolicy,
  });
  new SnowplowLoader(pipeline, 'Snowplow', {
    config: file,
    // The stack's name tells the apps apart already.
    stageName: 'Loader',
    streamEncryptionKey: contextKey(stack, 'streamEncryptionKey'),
    badStreamEncryptionKey: contextKey(stack, 'badStreamEncryptionKey'),
    bucketEncryptionKey: contextKey(stack, 'bucketEncryptionKey'),
    tableEncryptionKey: contextKey(stack, 'tableEncryptionKey'),
  });
  return stack;
}

/** Writes the cloud assembly for a config to `outdir`. CDK prints its warnings. */
export function synthesizeConfig(file: string, outdir: string, context: Record<string, unknown> = {}): void {
  const app = new App({ outdir, context, autoSynth: false });
  addConfigStack(app, file);
  app.synth();
}

/** The prefix keeps a deployment from replacing a stack of the old loader's that has the app's name. */
function stackNameOf(appName: string): string {
  const legal = appName.replace(/[_.]/g, '-').slice(0, MAX_NAME_LENGTH);
  const hash = createHash('sha256').update(appName).digest('hex').slice(0, 8);
  return legal === appName ? `tailrace-${legal}` : `tailrace-${legal}-${hash}`;
}

function contextKey(stack: Stack, name: string): IKey | undefined {
  const arn: unknown = stack.node.tryGetContext(name);
  if (arn === undefined) return undefined;
  if (typeof arn === 'string' && KEY_ARN.test(arn)) return Key.fromKeyArn(stack, name, arn);
  const fix = 'Give the ARN of a KMS key, arn:aws:kms:REGION:ACCOUNT:key/ID. A policy cannot name a key by its alias.';
  report(stack, { code: 'BAD_NAME', setting: `the context value ${name}`, value: arn, fix });
  return undefined;
}
