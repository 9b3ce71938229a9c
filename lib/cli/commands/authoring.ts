import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import type { PreviewOptions } from '../../authoring/preview/command';
import { addTargetOptions } from '../../operations/target-options';
import { type AppOptions, addAppOptions } from '../app-options';
import { addSecretsOption } from '../secrets-option';

const MAX_SAMPLE = 1000;

const PREVIEW_NOTE = `
Destinations are skipped, and nothing is written or deleted. Your own code does run, side effects included, unless
it checks context.preview. It cannot reach your AWS account, or any address off this machine.`;

export function addAuthoringCommands(program: Command): void {
  addAppOptions(program.command('validate'))
    .description('Report every problem in the app at once, with no AWS account')
    .action(async (options: AppOptions) => {
      const { validate } = await import('../../authoring/validate');
      await validate(options, { out: process.stdout, err: process.stderr });
    });

  addTargetOptions(addSecretsOption(addAppOptions(program.command('preview'))))
    .description('Show what enters and leaves each stage for a sample, and write nothing')
    .addOption(
      new Option('-i, --input <id=file>', 'give its lines to that stream or queue source (- is standard input)')
        .argParser(parseInput)
        .conflicts(['from', 'stack', 'profile', 'region', 'endpoint', 'force']),
    )
    .option('--from <id>', 'sample that deployed stream or queue source, or ask that origin for a batch')
    .option('-n, --limit <count>', 'the most records in the sample', parseLimit, 10)
    .option('--force', 'sample a queue even though a few receives move a message to its dead-letter queue')
    .option('--json', 'print JSON, with whole payloads')
    .addHelpText('after', PREVIEW_NOTE)
    .action(async (options: PreviewOptions) => {
      const { preview } = await import('../../authoring/preview/command');
      await preview(options, { out: process.stdout, err: process.stderr });
    });

  program
    .command('init')
    .description('Start an app, or a package with a custom stage, with a test')
    .addArgument(new Argument('[kind]', 'what to start').choices(['app', 'stage']).default('app'))
    .argument('[folder]', 'where to put it', '.')
    .action(async (kind: 'app' | 'stage', folder: string) => {
      const { init } = await import('../../authoring/init/init');
      await init(kind, folder, { out: process.stdout, err: process.stderr });
    });
}

function parseInput(pair: string, earlier: unknown): PreviewOptions['input'] {
  if (earlier) throw new InvalidArgumentError('A preview takes one input.');
  const [, id, file] = pair.match(/^([^=]+)=(.+)$/s) ?? [];
  if (!id || !file) throw new InvalidArgumentError('Write it as ID=FILE, with the id of a stream or queue source.');
  return { id, file };
}

function parseLimit(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_SAMPLE) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_SAMPLE}.`);
}
