import type { StreamRecord } from '../format/record';
import { type LazyContext, type RecordContext, Reject } from './processor';
import { afterThisTurn, Turns } from './turns';

/**
 * Gives one result for each record, in order: an `Error` for one that failed, else what to send on. Giving nothing
 * means that all succeeded.
 */
export type BatchHandler<Data = unknown> = BulkFunction<StreamRecord<Data>>;

type BulkFunction<Item> = (
  records: Item[],
  context: Pick<RecordContext, 'logger' | 'preview'>,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
) => readonly unknown[] | void | Promise<readonly unknown[] | void>;

interface Call<Item> {
  readonly record: Item;
  readonly context: RecordContext;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Gathers the records that are ready at one moment into one call, so that every rule for single records still holds. */
export function inBulk<Item>(handler: BulkFunction<Item>): (record: Item, context: RecordContext) => Promise<unknown> {
  let gathered: Call<Item>[] = [];
  const sendGathered = (): void => {
    void send(handler, gathered);
    gathered = [];
  };
  return (record, context) =>
    new Promise((resolve, reject) => {
      const call = { record, context, resolve, reject };
      // A retry goes alone, in case it is what made the whole call throw.
      if (context.attempt > 1) void send(handler, [call]);
      else if (gathered.push(call) === 1) afterThisTurn(sendGathered);
    });
}

async function send<Item>(handler: BulkFunction<Item>, calls: readonly Call<Item>[]): Promise<void> {
  const turns = new Turns();
  const turn = turns.begin();
  try {
    const records = calls.map(({ record }) => record);
    const results = await handler(records, (calls[0] as Call<Item>).context);
    if (results !== undefined && (!Array.isArray(results) || results.length !== calls.length)) {
      throw new Error(
        `A batch handler must give nothing, or a list with one result for each of its ${calls.length} records`,
      );
    }
    calls.forEach(({ resolve, reject }, index) => {
      const result = results?.[index];
      (result instanceof Error ? reject : resolve)(result);
    });
  } catch (error) {
    // A Reject for the whole call does not say which record was meant.
    const shared = calls.length > 1 && error instanceof Reject ? new Error(error.message) : error;
    for (const { reject } of calls) reject(shared);
  } finally {
    for (const { context } of calls) (context as LazyContext).didIo = turns.hasEnded(turn);
  }
}
