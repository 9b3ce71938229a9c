import { METRIC_NAMES, METRIC_NAMESPACE, type MetricName } from '../../../lambda/stage/metrics';
import type { StageEntry } from '../../manifest/entries';
import type { Json } from '../app/assembly';
import type { StageDefinition } from '../app/local-app';
import type { LineListener } from './instance';
import type { LocalFunction } from './local-function';
import type { Outcome } from './protocol';

export type Counts = Record<MetricName, number>;

export interface StageOutcome extends Outcome {
  /** Of this invocation alone. */
  readonly counts: Counts;
  /** In real milliseconds. */
  readonly duration: number;
  /** Whether a fault was injected into the stage meanwhile, so that a failure says nothing about its code. */
  readonly wasDisturbed: boolean;
}

export interface StageLog {
  /** Gets the user's own output, and each kind of warning once. */
  readonly print: LineListener;
  /** Whether to print every line as CloudWatch would get it. */
  readonly verbose?: boolean;
}

/** What Powertools and Tailrace put in every line. */
const ROUTINE_KEYS =
  /^(level|message|timestamp|service|stage|shardId|sampling_rate|cold_start|xray_trace_id|function_\w+)$/;

/** A stage's function, with what its log has told so far. */
export class LocalStage {
  readonly entry: StageEntry;
  readonly totals = noCounts();
  lastError?: string;
  injectedFaults = 0;
  /** Whether a process of it has died, and taken its counts with it. */
  hasLostCounts = false;
  readonly #warnings = new Set<string>();

  constructor(
    /** Its id, or its path where two share the id. */
    readonly name: string,
    readonly definition: StageDefinition,
    readonly code: LocalFunction,
    private readonly log: StageLog,
  ) {
    this.entry = definition.entry;
  }

  async invoke(payload: string): Promise<StageOutcome> {
    const counts = noCounts();
    const faultsBefore = this.injectedFaults;
    const startedAt = performance.now();
    const outcome = await this.code.invoke(payload, (line) => this.#read(line, counts));
    if (outcome.error) {
      this.hasLostCounts ||= /^(Runtime|Sandbox)\./.test(outcome.error.errorType);
      const failure = `${outcome.error.errorType}: ${outcome.error.errorMessage}`;
      // A stage that holds a shard has logged why, and may then end its process on purpose.
      if (counts.Held === 0 || outcome.error.errorType !== 'Runtime.ExitError') this.lastError = failure;
      this.#warnOnce(outcome.error.errorType, `The function failed: ${failure}`);
    }
    return {
      ...outcome,
      counts,
      duration: performance.now() - startedAt,
      wasDisturbed: this.injectedFaults > faultsBefore,
    };
  }

  #read(line: string, counts: Counts): void {
    const record = line.startsWith('{') ? parsed(line) : undefined;
    const isMetrics = Array.isArray(record?._aws?.CloudWatchMetrics);
    const isLogged = record?.stage === this.entry.config.stage && typeof record.level === 'string';
    if (this.log.verbose || !(isMetrics || isLogged)) this.log.print(line);
    if (
      isMetrics
        ? record._aws.CloudWatchMetrics[0]?.Namespace === METRIC_NAMESPACE
        : isLogged && record.message === 'Counts'
    ) {
      for (const name of METRIC_NAMES) {
        counts[name] += record[name] ?? 0;
        this.totals[name] += record[name] ?? 0;
      }
    } else if (isLogged) {
      this.#show(record);
    }
  }

  #show(record: Json): void {
    const isWarning = /^(WARN|ERROR|CRITICAL)$/.test(record.level);
    // Handlers get the same logger, tied to a record unless they are origins.
    const isUsers = record.recordId !== undefined || this.entry.config.kind === 'origin';
    if (isWarning) {
      this.lastError = brief(record);
      this.#warnOnce(record.message, this.lastError);
    } else if (isUsers && !this.log.verbose) this.log.print(brief(record));
  }

  #warnOnce(kind: string, text: string): void {
    // Injected faults cause warnings by design.
    if (this.log.verbose || this.injectedFaults > 0 || this.#warnings.has(kind)) return;
    this.#warnings.add(kind);
    this.log.print(text);
  }
}

function noCounts(): Counts {
  return Object.fromEntries(METRIC_NAMES.map((name) => [name, 0])) as Counts;
}

function parsed(line: string): Json {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function brief(record: Json): string {
  const details = Object.entries<Json>(record)
    .filter(([key]) => !ROUTINE_KEYS.test(key))
    .map(([key, value]) => `${key}: ${value?.message ?? (typeof value === 'string' ? value : JSON.stringify(value))}`);
  return details.length > 0 ? `${record.message} (${details.join(', ')})` : record.message;
}
