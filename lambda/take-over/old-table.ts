import type { AttributeValue } from '@aws-sdk/client-dynamodb';

export type Item = Record<string, AttributeValue>;

/** The table of the workers that are being replaced. Reads are consistent, and there are no writes. */
export interface OldTable {
  readonly name: string;
  get(key: Item): Promise<Item | undefined>;
  scan(): Promise<Item[]>;
  close(): void;
}

export interface OldStream {
  readonly name: string;
  /** Epoch milliseconds. */
  readonly createdAt: number;
}

/** Starting afresh would turn a mistyped name into a reload of the whole stream. */
export class NothingToTakeOver extends Error {
  override readonly name = 'NothingToTakeOver';

  constructor(table: string, reason: string) {
    super(`Cannot take over from table ${table}: ${reason}. Correct takeOver, or remove it if the move is over.`);
  }
}

export class OldWorkersAlive extends Error {
  override readonly name = 'OldWorkersAlive';

  constructor(table: string, evidence: string) {
    super(
      `Cannot take over from table ${table} yet: ${evidence}. Stop the old workers. A stage then starts by itself.`,
    );
  }
}

export function checkSequenceNumber(table: OldTable, shardId: string, checkpoint: string | undefined): string {
  if (checkpoint !== undefined && /^(0|[1-9]\d{0,128})$/.test(checkpoint)) return checkpoint;
  throw new Error(`Cannot take over from table ${table.name}: the checkpoint of ${shardId} is not a sequence number`);
}
