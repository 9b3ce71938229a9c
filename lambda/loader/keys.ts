import { CODECS } from './codecs/codec';
import type { FileCompression } from './config';
import type { Seal } from './state';

/** `path/folder/[prefix-]yyyy-MM-dd-HHmmss-SSS-shard-seal.gz`. A seal has one file for each folder. */
export function fileKey(
  { id, time, destination }: Omit<Seal, 'cursor'>,
  shardId: string,
  folder: string,
  compression: FileCompression,
): string {
  const stamp = new Date(time).toISOString().replace(/[T.]/g, '-').replace(/[:Z]/g, '');
  const name = [destination.filenamePrefix, stamp, shardId, id].filter(Boolean).join('-');
  return joinKey(destination.path, folder, name + CODECS[compression].extension);
}

/** Joins parts of a key, with no slash doubled or at either end. */
export function joinKey(...parts: readonly string[]): string {
  return parts.join('/').split('/').filter(Boolean).join('/');
}
