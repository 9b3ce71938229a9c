import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { StreamRecord } from '../format/record';
import { type BatchHandler, inBulk } from './bulk';
import { MAX_CONCURRENCY } from './config';
import { type ConsumerHandler, handlerOf } from './logic';
import type { RecordContext } from './processor';
import { withSchema } from './schema';

export type { BatchHandler } from './bulk';
export type { ConsumerHandler } from './logic';
export { emit, type Output } from './outputs';
export { type RecordContext, Reject } from './processor';

/**
 * What it returns goes to the consumer's `to` under the input's partition key: the record itself as its exact bytes, a
 * string as text, any other value as JSON, and `undefined` not at all.
 */
export type RecordHandler<Data = unknown> = (record: StreamRecord<Data>, context: RecordContext) => unknown;

export interface ConsumerOptions<Data = unknown> {
  /**
   * Any Standard Schema, such as zod's or valibot's. A record that fails it is a dead letter at once.
   * @default - records are not checked
   */
  readonly schema?: StandardSchemaV1<unknown, Data>;
  /**
   * Whether a record waits for the earlier ones of its partition key.
   * @default true
   */
  readonly ordered?: boolean;
}

export interface BatchConsumerOptions<Data = unknown> extends ConsumerOptions<Data> {
  /**
   * The most records in one call, up to 500. While `ordered` is on, a call holds one record for each key.
   * @default 100
   */
  readonly size?: number;
}

/** Makes the Lambda handler of a `Consumer` from a function of one record. */
export function consumer(handler: RecordHandler): ConsumerHandler;
export function consumer<Data>(options: ConsumerOptions<Data>, handler: RecordHandler<Data>): ConsumerHandler;
export function consumer(first: ConsumerOptions | RecordHandler, second?: RecordHandler): ConsumerHandler {
  const [{ schema, ordered }, handler] = optionsAndHandler<ConsumerOptions, RecordHandler>(first, second);
  return handlerOf(() => ({ process: withSchema(schema, handler), ordered }));
}

/** As `consumer`, from a function of many records, for bulk writes. */
export function batchConsumer(handler: BatchHandler): ConsumerHandler;
export function batchConsumer<Data>(options: BatchConsumerOptions<Data>, handler: BatchHandler<Data>): ConsumerHandler;
export function batchConsumer(first: BatchConsumerOptions | BatchHandler, second?: BatchHandler): ConsumerHandler {
  const [{ schema, ordered, size = 100 }, handler] = optionsAndHandler<BatchConsumerOptions, BatchHandler>(
    first,
    second,
  );
  if (!Number.isInteger(size) || size < 1 || size > MAX_CONCURRENCY) {
    throw new RangeError(`size is ${size}. Give a whole number from 1 to ${MAX_CONCURRENCY}.`);
  }
  return handlerOf(() => ({ process: withSchema(schema, inBulk(handler)), ordered, concurrency: size }));
}

function optionsAndHandler<Options, Handler>(first: Options | Handler, second?: Handler): [Partial<Options>, Handler] {
  const [options, handler] = second ? [first, second] : [{}, first];
  if (typeof handler !== 'function') throw new TypeError('The last argument must be the function that handles records');
  return [options as Options, handler as Handler];
}
