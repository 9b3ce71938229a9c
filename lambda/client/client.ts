import type { EventEmitter } from 'node:events';
import { SECOND } from '../aws/clock';
import { awsServices, type Services } from '../aws/services';
import { streamNameOf } from '../aws/streams';
import type { StreamConfig } from '../format/stream-config';
import { type ClientKind, checkOptions } from './check-options';
import { type ClientLogger, type ClientOptions, connectionOf, streamConfigOf } from './options';
import type { Rules } from './rules';
import { withSettings } from './settings';
import { newTally, observed, type Tally } from './stats';

/** How a class differs from the shared options. */
export interface ClientDefinition<Options> {
  readonly kind: ClientKind;
  /** Its own options. */
  readonly rules: Rules;
  /** What is wrong with a combination of them. */
  conflicts?(options: Options): string[];
}

const THROTTLE_WARNING_INTERVAL = 10 * SECOND;

/** What a `Producer` and a `StreamReader` share: checked options, AWS clients, a logger and stats. */
export class Client<Options extends ClientOptions> {
  /** The user's options, over any from the stream's construct. */
  readonly options: Options;
  readonly config: StreamConfig;
  /** Their calls show in the stats. */
  readonly services: Services;
  readonly logger: ClientLogger;
  readonly tally: Tally;
  #provisioning?: Promise<void>;
  #nextThrottleWarning = 0;

  constructor(definition: ClientDefinition<Options>, given: Options, services?: Services) {
    const options = withSettings(definition.kind, given);
    checkOptions(definition.kind, options, definition.rules, definition.conflicts?.(options));
    this.options = options;
    this.config = streamConfigOf(options.streamName, options);
    this.logger = options.logger ?? { warn: console.warn, error: console.error };
    this.tally = newTally(streamNameOf(options.streamName));
    const { streams, objects, clock } =
      services ?? awsServices({ kinesis: connectionOf(options), s3: connectionOf(options, options.s3) });
    this.services = {
      streams: observed(streams, 'kinesis', this.tally),
      objects: observed(objects, 's3', this.tally),
      clock,
    };
  }

  /** Under `createStreamIfNeeded`, creates what is missing, once. Otherwise it calls nothing. */
  async ready(tableName?: string): Promise<void> {
    if (!this.options.createStreamIfNeeded) return;
    this.#provisioning ??= import('./provision')
      .then(({ provision }) => provision(this.config, this.options, tableName))
      .catch((error) => {
        this.#provisioning = undefined;
        throw error;
      });
    await this.#provisioning;
  }

  /** Counts throttled records or reads, and warns of them now and then. */
  readonly throttled = (count: number): void => {
    this.tally.count('throttles', count);
    const now = this.services.clock.now();
    if (now < this.#nextThrottleWarning) return;
    this.#nextThrottleWarning = now + THROTTLE_WARNING_INTERVAL;
    const level = this.options.supressThroughputWarnings ? 'debug' : 'warn';
    this.logger[level]?.(`Kinesis is throttling stream ${streamNameOf(this.config.stream)}; trying again`);
  };

  /** Emits `stats` for as long as something listens, or until `stop`. The timer does not keep the process alive. */
  emitStats(emitter: EventEmitter, stats: () => unknown = () => this.tally.stats(), stop?: AbortSignal): void {
    let timer: NodeJS.Timeout | undefined;
    const emit = (): void => {
      if (!stop?.aborted && emitter.emit('stats', stats())) return;
      clearInterval(timer);
      timer = undefined;
    };
    emitter.on('newListener', (event) => {
      if (event === 'stats') timer ??= setInterval(emit, this.options.statsInterval ?? 30 * SECOND).unref();
    });
  }
}
