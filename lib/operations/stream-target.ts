import type { Connection } from '../../lambda/aws/connection';
import type { StreamConfig } from '../../lambda/format/stream-config';
import type { ManifestEntry } from '../manifest/entries';
import { connect } from './connect';
import { type Deployment, deploymentOf, findDeployment, resolveId } from './deployment';
import type { TargetOptions } from './target-options';
import { messageOf } from './terminal';

/** The format of a stream that no stack describes. */
export interface BareStreamOptions {
  readonly compression?: 'LZ-UTF8';
  readonly largeItems?: { readonly bucket: string; readonly prefix: string };
}

const LARGE_ITEM_BYTES = 900 * 1024;

/** With `--stack`, `id` is a construct's. Without it, a stream of that name or ARN comes first. */
export async function findTarget<Entry extends ManifestEntry>(
  id: string,
  options: TargetOptions & BareStreamOptions,
  wanted: { readonly what: string; is(entry: ManifestEntry): entry is Entry },
): Promise<{ deployment: Deployment; entry: Entry | BareStream }> {
  const inStack = async (): Promise<{ deployment: Deployment; entry: Entry }> => {
    const deployment = await findDeployment(options);
    return { deployment, entry: resolveId(deployment.entries.filter(wanted.is), id, wanted.what) };
  };
  if (options.stack) return inStack();

  const isArn = id.startsWith('arn:');
  const connection: Connection = await connect({
    ...options,
    region: options.region ?? (isArn ? id.split(':')[3] : undefined),
  });
  const deployment = deploymentOf(connection, []);
  const { compression, largeItems } = options;
  try {
    await deployment.services.streams.listShards(id);
  } catch (error) {
    const problem = `Could not open a stream named "${id}": ${messageOf(error)}`;
    const mayBeAnId =
      /NotFound|AccessDenied|Validation/.test((error as Error).name) && !(isArn || compression || largeItems);
    if (!mayBeAnId) throw new Error(problem, { cause: error });
    return inStack().catch((other: Error) => {
      throw new Error(`${other.message}\n${problem}`, { cause: other });
    });
  }
  const config = { stream: id, compression, largeItems: largeItems && { ...largeItems, threshold: LARGE_ITEM_BYTES } };
  return { deployment, entry: { kind: 'stream', id, config } };
}

interface BareStream {
  readonly kind: 'stream';
  readonly id: string;
  readonly config: StreamConfig;
}
