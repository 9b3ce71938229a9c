import type { WireRecord } from '../format/record';
import type { LoaderConfig } from './config';
import { fileKey } from './keys';
import { Rows } from './rows';

/**
 * The bytes that a loader would store for a payload (see `payloadFor`), and a sample of their file's key.
 * Throws a `DecodeError` where it would make a dead letter.
 */
export function previewRecord(
  config: LoaderConfig,
  { shardId, arrivalTime }: Pick<WireRecord, 'shardId' | 'arrivalTime'>,
  payload: Buffer,
): { key: string; bytes: Buffer } {
  const { folder, bytes } = new Rows(config).of(payload, arrivalTime);
  const seal = { id: '0123456789abcdef', time: arrivalTime, destination: config.destination };
  return { key: fileKey(seal, shardId, folder, config.compression), bytes };
}
