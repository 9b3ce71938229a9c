import type { KinesisStreamBatchResponse } from 'aws-lambda';
import { deadLetter, streamFailure } from '../dead-letters/dead-letter';
import { DecodeError, type Decoder } from '../format/decoder';
import type { WireRecord } from '../format/record';
import type { ShardBatch } from '../shards/batch';
import { isAfter, positionOf } from '../shards/position';
import { Ledger } from './ledger';
import { payloadFor } from './payload';
import type { Run } from './run';
import { settle } from './settle';
import type { Slice } from './slice';
import type { LoaderState } from './state';

/** Acknowledges a record only once it is in a committed chunk. After a failure it acknowledges none. */
export async function loadBatch(run: Run, batch: ShardBatch): Promise<KinesisStreamBatchResponse> {
  try {
    const ledger = await Ledger.open(run, batch.slot, batch.shardId);
    const resumeAt = await ledger.attempt(async () =>
      (await begin(ledger, batch)) ? load(ledger, batch) : batch.firstSequenceNumber,
    );
    return { batchItemFailures: resumeAt === undefined ? [] : [{ itemIdentifier: resumeAt }] };
  } catch (error) {
    run.services.telemetry.count('Held');
    throw error;
  }
}

/** Readies a shard that has no checkpoint yet. Gives false if it must wait for its parents. */
async function begin(ledger: Ledger, batch: ShardBatch): Promise<boolean> {
  while (!ledger.state.checkpoint) {
    const parent = await batch.unfinishedAncestor<LoaderState>((state) => state.checkpoint, ledger.state.held?.since);
    if (parent) {
      await ledger.hold(`Waiting for ${parent}, which holds earlier records of the same keys`);
      return false;
    }
    // The parents' last files get their names now, so that this shard's can sort after them.
    let lastSealedAt: number | undefined;
    for (const { shardId, slot } of await batch.ancestors()) {
      const ancestor = await Ledger.open(ledger.run, slot, shardId);
      if (!(await settle(ancestor, 'all'))) return false;
      lastSealedAt = Math.max(lastSealedAt ?? 0, ancestor.state.lastSealedAt ?? 0);
    }
    const checkpoint = await batch.firstCheckpoint();
    if ((!checkpoint && !lastSealedAt) || (await ledger.update({ checkpoint, lastSealedAt }))) break;
  }
  return true;
}

/** Gives the sequence number from which Lambda must send records again, if time ran out. */
async function load(ledger: Ledger, batch: ShardBatch): Promise<string | undefined> {
  const { run } = ledger;
  const records = await batch.records(ledger.state.checkpoint?.sequenceNumber === batch.firstSequenceNumber);
  let next = 0;
  for (;;) {
    const isSettled = await settle(ledger);
    while (next < records.length && !isAfter(records[next] as WireRecord, ledger.state.checkpoint)) next++;
    if (next === records.length) break;
    if (!isSettled || run.isOutOfTime()) return records[next]?.sequenceNumber;

    const slice = ledger.newSlice();
    const end = await fill(run, slice, batch.decoder, records, next);
    if (!(await ledger.commit(slice, positionOf(records[end - 1] as WireRecord)))) continue;
    run.services.telemetry.count('RecordsIn', slice.records);
    next = end;
  }
  if (ledger.state.held && !ledger.state.seal) await ledger.update({ held: undefined });
  return undefined;
}

/** Adds at least one record, and gives the index after the last. Pointers are followed one by one, to bound memory. */
async function fill(run: Run, slice: Slice, decoder: Decoder, records: WireRecord[], start: number): Promise<number> {
  const { purpose, stage } = run.config;
  let index = start;
  let isLate = false;
  do {
    const record = records[index++] as WireRecord;
    let payload: Buffer | undefined;
    try {
      const found = payloadFor(purpose, decoder, record);
      payload = found instanceof Promise ? await found : found;
      isLate = payload !== found && run.isOutOfTime();
      slice.add(run.rows.of(payload, record.arrivalTime));
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      slice.addDeadLetter(deadLetter(stage, streamFailure(record, error, 1, payload), run.now()));
      isLate = run.isOutOfTime();
    }
  } while (index < records.length && !slice.isFull && !isLate);
  return index;
}
