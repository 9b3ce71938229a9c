import type { StreamConfig } from '../../lambda/format/stream-config';
import type { StageConfig } from '../../lambda/stage/config';

/**
 * Each stream and stage describes itself in one SSM parameter. That is how commands find a deployed pipeline with no
 * checkout, and how the local runner finds its way around a template.
 */
export type ManifestEntry = StreamEntry | StageEntry;

interface Entry {
  /** The construct's id, by which users name it. */
  readonly id: string;
  /** The construct's path, for where two share an id. */
  readonly path: string;
}

export interface StreamEntry extends Entry {
  readonly kind: 'stream';
  readonly config: StreamConfig;
}

export interface StageEntry<Config extends StageConfig = StageConfig> extends Entry {
  readonly kind: 'stage';
  readonly functionName: string;
  readonly logGroup: string;
  readonly config: Config;
}

/** Stored with each entry, as `format`. */
export const MANIFEST_FORMAT = 1;

export const MANIFEST_ROOT = '/tailrace/';

export function manifestPath(stackName: string): string {
  return `${MANIFEST_ROOT}${stackName}/`;
}
