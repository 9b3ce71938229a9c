import { closest } from 'fastest-levenshtein';
import type { Connection } from '../../lambda/aws/connection';
import { awsServices, type Services } from '../../lambda/aws/services';
import type { ReadingConfig } from '../../lambda/shards/config';
import type { QueueSourceConfig } from '../../lambda/sources/queue/config';
import type { ManifestEntry, StageEntry } from '../manifest/entries';
import { readManifest } from '../manifest/read';
import { connect } from './connect';
import type { TargetOptions } from './target-options';
import { messageOf } from './terminal';

export interface Deployment {
  readonly connection: Connection;
  readonly services: Services;
  /** In the order of their paths. */
  readonly entries: readonly ManifestEntry[];
}

export function deploymentOf(connection: Connection, entries: readonly ManifestEntry[]): Deployment {
  return {
    connection,
    services: awsServices({ kinesis: connection, s3: connection }),
    entries: entries.toSorted((a, b) => a.path.localeCompare(b.path)),
  };
}

/** Finds the named stacks or, if none is named, the only one that holds a pipeline. */
export async function findDeployment(options: TargetOptions): Promise<Deployment> {
  const connection = await connect(options);
  const where = connection.endpoint ? `at ${connection.endpoint}` : `in ${connection.region}`;
  const entries: ManifestEntry[] = [];
  for (const name of new Set(options.stack ?? [undefined])) {
    const stacks = await readManifest(connection, name).catch((error: Error) => {
      const hint = name === undefined && error.name === 'AccessDeniedException' ? ' Name the stack with --stack.' : '';
      throw new Error(`Could not look for pipelines ${where}: ${messageOf(error)}${hint}`, { cause: error });
    });
    if (stacks.size > 1) throw new Error(`Choose a stack with --stack: ${[...stacks.keys()].sort().join(', ')}`);
    if (stacks.size === 0) {
      // Only a courtesy: an on-call role may not look beyond its own stacks.
      const others = name ? [...(await readManifest(connection).catch(() => new Map())).keys()] : [];
      const hint = others.length > 0 ? `These stacks do: ${others.sort().join(', ')}` : 'Check --profile and --region.';
      throw new Error(`No stack ${name ? `named "${name}" ` : ''}holds a pipeline ${where}. ${hint}`);
    }
    entries.push(...[...stacks.values()].flat());
  }
  return deploymentOf(connection, entries);
}

/** All the stages, or the one that `id` names. */
export function stagesOf({ entries }: Deployment, id?: string): StageEntry[] {
  const stages = entries.filter((entry) => entry.kind === 'stage');
  return id === undefined ? stages : [resolveId(stages, id, 'stage')];
}

export function isQueueSource(entry: ManifestEntry): entry is StageEntry<QueueSourceConfig> {
  return entry.kind === 'stage' && entry.config.kind === 'queueSource';
}

export function readsStreams(entry: StageEntry): entry is StageEntry<ReadingConfig> {
  return 'inputs' in entry.config;
}

/** Finds a construct by its id, by the end of its path (`Web/Clicks`), or by its name in logs and metrics. */
export function resolveId<Entry extends ManifestEntry>(entries: readonly Entry[], id: string, what: string): Entry {
  const [match, ...others] =
    [
      entries.filter(({ path }) => path === id),
      entries.filter((entry) => entry.id === id || entry.path.endsWith(`/${id}`)),
      entries.filter((entry) => entry.kind === 'stage' && entry.config.stage === id),
    ].find((matches) => matches.length > 0) ?? [];
  if (match && others.length === 0) return match;
  if (match)
    throw new Error(`"${id}" is ambiguous. Give one of: ${[match, ...others].map(({ path }) => path).join(', ')}`);
  if (entries.length === 0) throw new Error(`The stack has no ${what}`);
  const names = entries.map((entry) => nameOf(entries, entry));
  const guess = names.length > 1 ? ` Did you mean "${closest(id, names)}"?` : '';
  throw new Error(`There is no ${what} "${id}".${guess} The stack has: ${names.join(', ')}`);
}

/** The id, or the path where two share the id. */
export function nameOf(entries: readonly ManifestEntry[], entry: ManifestEntry): string {
  return entries.some((other) => other !== entry && other.id === entry.id) ? entry.path : entry.id;
}
