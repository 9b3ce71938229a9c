import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { program } from 'commander';
import { commands } from './commands';
import { cost } from './cost';
import { hotKey, interfaces } from './interfaces';
import type { Runtime } from './measure';
import { races } from './races';
import type { Session } from './section';

const PAGE = 'docs/performance.md';

const { node, only, write, profile } = program
  .name('npm run bench --')
  .description('Times the built package beside its peers, with a stub on 127.0.0.1 in place of AWS.')
  .option('--node <path...>', 'the Node programs to run on', [process.execPath])
  .option('--only <pattern>', 'only the rows that match, such as "KPL, usual" or "^Loader"')
  .option('--profile <directory>', "keep a CPU profile of each contender's process there")
  .addOption(
    program
      .createOption('--write', `run the slow rows too, and put the tables into ${PAGE}`)
      .conflicts(['only', 'profile']),
  )
  .parse()
  .opts<{ node: string[]; only?: string; write?: boolean; profile?: string }>();

async function main(): Promise<void> {
  const flags = profile ? ['--cpu-prof', '--cpu-prof-interval=200', `--cpu-prof-dir=${profile}`] : [];
  const runtimes = node.map((path) => ({ path, flags, name: `Node ${versionOf(path).split('.')[0]}` }));
  const session: Session = {
    runtimes,
    runtime: runtimes.at(-1) as Runtime,
    wants(row, isSlow) {
      const isWanted = only === undefined ? write === true || !isSlow : new RegExp(only, 'i').test(row);
      if (isWanted) console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${row}`);
      return isWanted;
    },
  };
  const date = new Date().toISOString().slice(0, 10);
  const hardware = `${cpus().length} cores of an ${cpus()[0]?.model.trim()} (${process.arch})`;
  const tables = { machine: `Measured on ${date}, on ${hardware}, with Node ${node.map(versionOf).join(' and ')}.` };
  console.log(tables.machine);
  for (const section of [races, interfaces, hotKey, commands, cost]) {
    const found = await section(session);
    for (const text of Object.values(found).filter(Boolean)) console.log(`\n${text}`);
    Object.assign(tables, found);
  }
  if (write) writeFileSync(PAGE, Object.entries(tables).reduce(withTable, readFileSync(PAGE, 'utf8')));
}

function versionOf(path: string): string {
  return execFileSync(path, ['-p', 'process.versions.node'], { encoding: 'utf8' }).trim();
}

function withTable(page: string, [name, text]: [string, string]): string {
  const [opening, closing] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start < 0 || end < start) throw new Error(`${PAGE} lacks the markers ${opening} and ${closing}`);
  return `${page.slice(0, start)}${opening}\n\n${text}\n\n${page.slice(end)}`;
}

void main();
