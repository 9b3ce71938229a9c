import type { StandardSchemaV1 } from '@standard-schema/spec';
import { ONLY_ROUTE } from '../consumer/config';
import { type ConsumerHandler, handlerOf } from '../consumer/logic';
import { type Chain, stagesOf } from './chain';
import { chainProcessor } from './chain-processor';
import type { Conversions } from './conversions';
import type { Destination, Processor, StepContext } from './definition';
import { convert, drop, keep, mask, rename } from './field-processors';
import { filter, flatMap, map, route, type StepFunction } from './flow-processors';
import type { Dropped, Kept, Path, Renamed, Replaced } from './paths';
import { withPlan } from './plan';
import { type TestOptions, type TestOutput, testChain } from './testing';

export interface RouteOptions {
  /**
   * The route of a record that meets no condition.
   * @default - none: the record is an error, and so a dead letter
   */
  readonly otherwise?: string;
  /**
   * Whether to drop a record that meets no condition.
   * @default false
   */
  readonly discardUnmatched?: boolean;
}

export interface HandlerOptions {
  /**
   * Whether a record waits for the earlier ones of its partition key.
   * @default true
   */
  readonly ordered?: boolean;
}

/** Steps that nothing more can follow. */
export class FinishedSteps<Data> {
  /** @internal */
  protected readonly chain: Chain;

  /** @internal */
  constructor(chain: Chain) {
    this.chain = chain;
  }

  /** Makes the Lambda handler of a `Consumer`. */
  handler({ ordered }: HandlerOptions = {}): ConsumerHandler {
    const { routes = this.chain.destination ? [] : [ONLY_ROUTE] } = this.chain;
    const handler = handlerOf(({ preview }) => ({ ...chainProcessor(this.chain, preview), ordered }));
    return withPlan(handler, stagesOf(this.chain), { kind: 'consumer', routes });
  }

  /** For unit tests: starts the stages, runs each value as a record, and cleans up. A destination does write. */
  test(values: readonly unknown[], options?: TestOptions): Promise<TestOutput<Data>[]> {
    return testChain(this.chain, values, options);
  }
}

/** Processors that run one after another in one function. Each method gives new steps and leaves these as they are. */
export class Steps<Data> extends FinishedSteps<Data> {
  use<Out>(processor: Processor<Data, Out>): Steps<Out> {
    return new Steps(this.#followedBy(processor));
  }

  map<Out extends NonNullable<unknown> | null>(fn: StepFunction<Data, Out>): Steps<Out> {
    return this.#use(map({ fn }));
  }

  filter<Narrowed extends Data>(fn: (data: Data, context: StepContext) => data is Narrowed): Steps<Narrowed>;
  filter(fn: StepFunction<Data, unknown>): Steps<Data>;
  filter(fn: StepFunction<Data, unknown>): Steps<Data> {
    return this.#use(filter({ fn }));
  }

  flatMap<Out>(fn: StepFunction<Data, readonly Out[]>): Steps<Out> {
    return this.#use(flatMap({ fn }));
  }

  keep<P extends Path<Data>>(...paths: P[]): Steps<Kept<Data, P>> {
    return this.#use(keep({ paths }));
  }

  drop<P extends Path<Data>>(...paths: P[]): Steps<Dropped<Data, P>> {
    return this.#use(drop({ paths }));
  }

  /** The field stays in its object, so `to` is a name and not a path. */
  rename<P extends Path<Data>, To extends string>(path: P, to: To): Steps<Renamed<Data, P, To>> {
    return this.#use(rename({ paths: [path], to }));
  }

  /** Writes `****`, and then the last `keepLast` characters if those are at most half of the value. */
  mask<P extends Path<Data>>(path: P, options?: { readonly keepLast?: number }): Steps<Replaced<Data, P, string>> {
    return this.#use(mask({ ...options, paths: [path] }));
  }

  /** A value that does not fit the type makes its record an error. */
  convert<P extends Path<Data>, To extends keyof Conversions>(
    path: P,
    to: To,
  ): Steps<Replaced<Data, P, Conversions[To]>> {
    return this.#use(convert({ paths: [path], to }));
  }

  /** Sends each record to every name in the consumer's `to` whose condition it meets. */
  route(
    conditions: Readonly<Record<string, StepFunction<Data, unknown>>>,
    options: RouteOptions = {},
  ): FinishedSteps<Data> {
    const routes = [...Object.keys(conditions ?? {}), ...(options.otherwise === undefined ? [] : [options.otherwise])];
    return new FinishedSteps({ ...this.#followedBy(route({ ...options, conditions })), routes });
  }

  /** Writes each record to a destination, in place of a stream. */
  to(destination: Destination<Data>): FinishedSteps<never> {
    return new FinishedSteps({ ...this.chain, destination: configured(destination) });
  }

  #use<Out>(processor: Processor<never>): Steps<Out> {
    return new Steps(this.#followedBy(processor));
  }

  #followedBy(processor: Processor<never>): Chain {
    return { ...this.chain, processors: [...this.chain.processors, configured(processor)] };
  }
}

/** Starts a chain of steps. A Standard Schema checks and types each record first. */
export function steps<Data = unknown>(schema?: StandardSchemaV1<unknown, Data>): Steps<Data> {
  return new Steps({ schema, processors: [] });
}

function configured<Stage extends object>(stage: Stage): Stage {
  if (typeof stage === 'object' && 'definition' in stage) return stage;
  throw new TypeError('Give a stage with its config, as in use(myStage({ ... })) or to(myStage())');
}
