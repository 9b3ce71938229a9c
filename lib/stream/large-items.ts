import { Duration, Token } from 'aws-cdk-lib';
import type { Workspace } from '../pipeline/workspace';
import type { BucketArea } from '../storage/bucket';
import { report } from '../validation/problems';
import type { LargeItemsProps, Stream } from './stream';

const foldersOf = new WeakMap<Workspace, Map<string, Stream>>();

/** Where a stream's large items go. In the work bucket they expire a week after the stream's records. */
export function largeItemArea(stream: Stream, { bucket, prefix }: LargeItemsProps): BucketArea {
  if (bucket) return { bucket, prefix: prefix ?? '' };
  const { node, props, retention, workspace } = stream;
  const folder = `large-items/${prefix ?? `${node.addr}/`}`;
  if (!Token.isUnresolved(folder)) claim(stream, folder);
  // An existing stream may keep records for longer than we were told.
  const isKnown = !retention.isUnresolved() && (props.retention !== undefined || !props.stream);
  const days = isKnown ? Math.ceil(retention.toDays({ integral: false })) : 365;
  workspace.workBucket.addLifecycleRule({ prefix: folder, expiration: Duration.days(days + 7) });
  return { bucket: workspace.workBucket, prefix: folder };
}

/** Where lifecycle rules overlap, S3 goes by the shorter one. */
function claim(stream: Stream, folder: string): void {
  const folders = foldersOf.get(stream.workspace) ?? new Map<string, Stream>();
  const [, other] = [...folders].find(([taken]) => taken.startsWith(folder) || folder.startsWith(taken)) ?? [];
  if (other) {
    const fix = `It overlaps the folder of ${other.node.path}, so one stream's items could expire by the other's retention. Give each a prefix of its own, ending in a slash.`;
    report(stream, { code: 'CONFLICT', setting: 'largeItems.prefix', value: stream.props.largeItems?.prefix, fix });
  }
  foldersOf.set(stream.workspace, folders.set(folder, stream));
}
