export const CONFIG_VARIABLE = 'TAILRACE_CONFIG';

export type StageKind = 'consumer' | 'loader' | 'queueSource' | 'origin';

/** What every stage's construct tells its handler. Each kind of stage extends it. */
export interface StageConfig {
  readonly kind: StageKind;
  readonly pipeline: string;
  /** Names the stage's state items, dead letters and metrics. */
  readonly stage: string;
  readonly stateTable: string;
  readonly workBucket: string;
  /** False sends the counts to the log alone. */
  readonly metrics?: boolean;
}

export function readConfig<Config extends StageConfig>(kind: Config['kind']): Config {
  const text = process.env[CONFIG_VARIABLE];
  if (!text) throw new Error(`${CONFIG_VARIABLE} is not set: deploy this handler with Tailrace's ${kind} construct`);
  const config: Config = JSON.parse(text);
  if (config.kind !== kind) throw new Error(`This is a ${kind} handler, but it was deployed as a ${config.kind}`);
  return config;
}
