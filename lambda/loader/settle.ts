import { pMapIterable } from 'p-map';
import { MINUTE, SECOND } from '../aws/clock';
import { summarize } from '../dead-letters/dead-letter';
import { decodeChunk } from './chunk';
import type { Ledger } from './ledger';
import { isDue, MIB } from './limits';
import { type Output, Outputs } from './outputs';
import { countPublished, publish } from './publish';
import { Spool } from './spool';
import type { Seal, ShardBuffer } from './state';
import { waves } from './waves';

const CONCURRENT_WRITES = 32;
const CONCURRENT_DOWNLOADS = 8;
const DOWNLOAD_AHEAD_BYTES = 16 * MIB;
const CURSOR_INTERVAL = 10 * SECOND;
/** Longer than any invocation, so that the loader that made a seal has had its turn to write it. */
const MOVE_SEAL_AFTER = 20 * MINUTE;
const REFUSALS = ['AccessDenied', 'NoSuchBucket', 'PermanentRedirect'];

/**
 * Writes out the shard's buffer if it is sealed or due, or in any case with `all`.
 * Gives true once the shard can take records, and false if time ran out first.
 */
export async function settle(ledger: Ledger, which: 'due' | 'all' = 'due'): Promise<boolean> {
  const { run } = ledger;
  for (;;) {
    const { buffer, seal } = ledger.state;
    if (!buffer || (!seal && which === 'due' && !isDue(buffer, run.config, run.now()))) return true;
    if (run.isOutOfTime()) return false;
    if (seal) await writeOut(ledger, buffer, seal);
    else await ledger.update(ledger.newSeal());
  }
}

async function writeOut(ledger: Ledger, buffer: ShardBuffer, seal: Seal): Promise<void> {
  const spool = new Spool();
  try {
    const outputs = await download(ledger, buffer, seal, spool);
    if (outputs) await publishFromCursor(ledger, buffer, seal, outputs);
  } catch (error) {
    if (!(await moveSeal(ledger, seal, error))) throw error;
  } finally {
    spool.close();
  }
}

/** Gives `undefined` if another attempt has finished the seal and deleted its chunks. */
async function download(ledger: Ledger, buffer: ShardBuffer, seal: Seal, spool: Spool): Promise<Output[] | undefined> {
  const { config, services } = ledger.run;
  const fetch = async (name: string): Promise<{ key: string; bytes?: Buffer }> => {
    const key = ledger.chunkKey(name);
    const chunk =
      name === ledger.newestChunk?.name ? ledger.newestChunk : await services.objects.get(config.workBucket, key);
    return { key, bytes: chunk?.bytes };
  };
  const ahead = Math.ceil(DOWNLOAD_AHEAD_BYTES / (buffer.bytes / buffer.chunks.length));
  const outputs = new Outputs();
  const chunks = pMapIterable(buffer.chunks, fetch, { concurrency: Math.min(CONCURRENT_DOWNLOADS, ahead) });
  for await (const { key, bytes } of chunks) {
    if (!bytes) {
      await ledger.refresh();
      if (ledger.state.seal?.id !== seal.id) return undefined;
      throw new Error(`Chunk ${key} is missing from the work bucket, and it is the only copy of its records`);
    }
    const { header, body } = decodeChunk(key, bytes);
    outputs.add(header, spool.add(body));
  }
  return outputs.inOrder();
}

/** It writes at least one wave, so that a seal with any number of folders comes to an end. */
async function publishFromCursor(ledger: Ledger, buffer: ShardBuffer, seal: Seal, outputs: Output[]): Promise<void> {
  const { run } = ledger;
  const sealed = { seal, shardId: ledger.state.shardId, compression: buffer.compression };
  let cursor = seal.cursor;
  let savedAt = run.now();
  try {
    for (const wave of waves(outputs.slice(cursor), ({ bytes }) => bytes, CONCURRENT_WRITES)) {
      await publish(run, sealed, wave);
      cursor += wave.length;
      if (run.isOutOfTime()) break;
      if (run.now() - savedAt < CURSOR_INTERVAL) continue;
      await saveCursor(ledger, seal, outputs, cursor);
      savedAt = run.now();
      if (ledger.state.seal?.id !== seal.id) break;
    }
  } finally {
    await saveCursor(ledger, seal, outputs, cursor);
  }
}

/** At the end of the outputs it clears the seal, and only then deletes the chunks. */
async function saveCursor(ledger: Ledger, { id }: Seal, outputs: readonly Output[], cursor: number): Promise<void> {
  const { run } = ledger;
  for (;;) {
    const { seal, buffer } = ledger.state;
    if (!buffer || seal?.id !== id || seal.cursor >= cursor) return;
    const isEnd = cursor === outputs.length;
    const change = isEnd ? { seal: undefined, buffer: undefined } : { seal: { ...seal, cursor } };
    if (!(await ledger.update({ ...change, held: undefined }))) continue;
    // Counted by the write that records them, so that a second attempt does not count them again.
    countPublished(run, outputs.slice(seal.cursor, cursor));
    if (isEnd) await deleteChunks(ledger, buffer);
  }
}

async function deleteChunks(ledger: Ledger, { chunks }: ShardBuffer): Promise<void> {
  const { config, services } = ledger.run;
  const keys = chunks.map((name) => ledger.chunkKey(name));
  await services.objects.delete(config.workBucket, keys).catch((error) => {
    services.telemetry.logger.warn('Spent chunks are left for the sweep', { reason: summarize(error).message });
  });
}

/** A deployment that changes the bucket or path also ends access to the old one. The unwritten files then follow it. */
async function moveSeal(ledger: Ledger, { id }: Seal, error: unknown): Promise<boolean> {
  const { run } = ledger;
  const { seal } = ledger.state;
  const { bucket, path } = run.config.destination;
  if (seal?.id !== id || (seal.destination.bucket === bucket && seal.destination.path === path)) return false;
  if (!REFUSALS.includes(summarize(error).name) || run.now() - seal.time < MOVE_SEAL_AFTER) return false;
  await ledger.update({ seal: { ...seal, destination: { ...seal.destination, bucket, path } } });
  return true;
}
