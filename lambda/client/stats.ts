import { MINUTE } from '../aws/clock';
import { standIn } from '../aws/services';

export interface RecentException {
  readonly message: string;
  readonly timestamp: Date;
  readonly code: string;
  readonly requestId?: string;
  readonly statusCode?: number;
}

export interface ServiceStats {
  readonly lastAwsResponse?: Date;
  /** The newest hundred of the last five minutes. */
  readonly recentExceptions: { readonly count: number; readonly exceptions: readonly RecentException[] };
}

export interface Stats {
  readonly lastAwsResponse?: Date;
  readonly kinesis: ServiceStats & {
    readonly lastRecordSent?: Date;
    readonly lastRecordConsumed?: Date;
    readonly recordsSent: number;
    readonly recordsConsumed: number;
    readonly recordsUndecodable: number;
    /** Records that were refused for now, and reads that were. */
    readonly throttles: number;
  };
  readonly dynamoDb: ServiceStats;
  readonly s3: ServiceStats;
}

export interface ProcessStats extends Stats {
  readonly streams: Readonly<Record<string, Stats['kinesis']>>;
}

export type ServiceName = 'kinesis' | 'dynamoDb' | 's3';
type Counter = 'recordsSent' | 'recordsConsumed' | 'recordsUndecodable' | 'throttles';

const EXCEPTION_LIFE = 5 * MINUTE;
const MAX_EXCEPTIONS = 100;

/** Running figures. Whatever is noted here is also noted in `parent`. */
export class Tally {
  readonly #counts = { recordsSent: 0, recordsConsumed: 0, recordsUndecodable: 0, throttles: 0 };
  readonly #last: Partial<Record<ServiceName | Counter | 'response', Date>> = {};
  readonly #exceptions: Record<ServiceName, RecentException[]> = { kinesis: [], dynamoDb: [], s3: [] };

  constructor(private readonly parent?: Tally) {}

  count(counter: Counter, amount: number): void {
    if (amount === 0) return;
    this.#counts[counter] += amount;
    this.#last[counter] = new Date();
    this.parent?.count(counter, amount);
  }

  response(service: ServiceName): void {
    this.#last[service] = this.#last.response = new Date();
    this.parent?.response(service);
  }

  exception(
    service: ServiceName,
    error: Error & { $metadata?: { requestId?: string; httpStatusCode?: number } },
  ): void {
    const { message, name: code, $metadata: { requestId, httpStatusCode: statusCode } = {} } = error;
    const exceptions = this.#exceptions[service];
    if (exceptions.push({ message, timestamp: new Date(), code, requestId, statusCode }) > MAX_EXCEPTIONS) {
      exceptions.shift();
    }
    this.parent?.exception(service, error);
  }

  stats(): Stats {
    const { response, recordsSent: lastRecordSent, recordsConsumed: lastRecordConsumed } = this.#last;
    return {
      lastAwsResponse: response,
      kinesis: { ...this.#serviceStats('kinesis'), lastRecordSent, lastRecordConsumed, ...this.#counts },
      dynamoDb: this.#serviceStats('dynamoDb'),
      s3: this.#serviceStats('s3'),
    };
  }

  #serviceStats(service: ServiceName): ServiceStats {
    const exceptions = this.#exceptions[service].filter(({ timestamp }) => Date.now() - +timestamp < EXCEPTION_LIFE);
    return { lastAwsResponse: this.#last[service], recentExceptions: { count: exceptions.length, exceptions } };
  }
}

const processTally = /* @__PURE__ */ new Tally();
const streamTallies = new Map<string, Tally>();

/** A tally for one client, which adds to those of its stream and of the process. */
export function newTally(streamName: string): Tally {
  if (!streamTallies.has(streamName)) streamTallies.set(streamName, new Tally(processTally));
  return new Tally(streamTallies.get(streamName));
}

/** The figures of every producer and reader in this process. */
export function processStats(): ProcessStats {
  const streams = Object.fromEntries([...streamTallies].map(([name, tally]) => [name, tally.stats().kinesis]));
  return { ...processTally.stats(), streams };
}

/** Stands in for an object of async methods, and notes the outcome of each call. */
export function observed<Service extends object>(target: Service, service: ServiceName, tally: Tally): Service {
  return standIn(async (callOn) => {
    try {
      const result = await callOn(target);
      tally.response(service);
      return result;
    } catch (error) {
      tally.exception(service, error as Error);
      throw error;
    }
  });
}
