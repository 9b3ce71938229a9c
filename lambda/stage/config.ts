export const CONFIG_VARIABLE = 'TAILRACE_CONFIG';

export type StageKind = 'consumer' | 'loader' | 'queueSource' | 'origin';

export const ON_RECORD_ERROR = ['deadLetter', 'discard', 'stop'] as const;

/** What happens to a record that has failed for good. `stop` holds back what follows it until the cause is fixed. */
export type OnRecordError = (typeof ON_RECORD_ERROR)[number];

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
  /** Set by `tailrace preview` on its own copy of the function, and never in a deployment. */
  readonly preview?: boolean;
}

export function readConfig<Config extends StageConfig>(kind: Config['kind']): Config {
  const text = process.env[CONFIG_VARIABLE];
  if (!text) throw new Error(`${CONFIG_VARIABLE} is not set: deploy this handler with Tailrace's ${kind} construct`);
  const config: Config = JSON.parse(text);
  if (config.kind !== kind) throw new Error(`This is a ${kind} handler, but it was deployed as a ${config.kind}`);
  return config;
}
