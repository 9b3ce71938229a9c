import { type Command, Option } from 'commander';
import type { DescribeOptions } from '../../topology/command';
import { addAppOptions } from '../app-options';

export function addDescribeCommands(program: Command): void {
  addAppOptions(program.command('describe'))
    .description("Print or draw the app's topology, with no deployment")
    .argument('[files...]', 'saved JSON descriptions to merge, in place of the app or, with --app, beside it')
    .addOption(
      new Option('-f, --format <format>', 'what to print (default: json)').choices(['json', 'mermaid', 'dot', 'svg']),
    )
    .addOption(
      new Option('--view <view>', 'every stage, or one node for each pipeline')
        .choices(['stages', 'applications'])
        .default('stages'),
    )
    .option('--stream <name>', 'say who reads and writes this stream, queue or bucket')
    .action(async (files: string[], options: DescribeOptions) => {
      const { describe } = await import('../../topology/command');
      process.stdout.write(await describe(files, options));
    });
}
