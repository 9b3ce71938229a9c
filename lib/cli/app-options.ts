import { type Command, InvalidArgumentError, Option } from 'commander';

/** Where a command finds the app. */
export interface AppOptions {
  /** A command that synthesizes it, or a folder that holds it synthesized. */
  readonly app?: string;
  /** A Snowplow S3 loader config, to use in place of an app. */
  readonly config?: string;
  readonly context?: Readonly<Record<string, string>>;
}

export function addAppOptions(command: Command): Command {
  return command
    .option('-a, --app <command>', 'the command that runs your CDK app, or a cdk.out folder (default: from cdk.json)')
    .addOption(new Option('--config <file>', 'a Snowplow S3 loader config, in place of an app').conflicts('app'))
    .option('-c, --context <key=value>', 'a CDK context value (repeatable)', addContext);
}

function addContext(pair: string, context: AppOptions['context']): AppOptions['context'] {
  const split = pair.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write it as key=value.');
  return { ...context, [pair.slice(0, split)]: pair.slice(split + 1) };
}
