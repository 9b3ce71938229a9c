import type { StateStore } from '../aws/state';
import type { UndecodableRecord } from './decode-page';

/** As base64 it fits in an item of 400 KB. */
const PART_BYTES = 256 * 1024;

/** Stores a record that nobody listened for in the group's table, since the checkpoint is about to pass it. */
export async function keepUndecodable(
  state: StateStore,
  prefix: string,
  { record: { wire, ...place }, error }: UndecodableRecord,
): Promise<void> {
  const slot = `${prefix}undecodable/${place.shardId}/${place.sequenceNumber}/${place.subSequenceNumber ?? 0}`;
  const parts = Math.max(1, Math.ceil(wire.length / PART_BYTES));
  for (let part = 0; part < parts; part++) {
    const base64 = wire.subarray(part * PART_BYTES, (part + 1) * PART_BYTES).toString('base64');
    // A refusal means that an earlier reader has stored it.
    await state.write(`${slot}/${part}`, 0, { ...place, error: error.message, part, parts, base64 });
  }
}
