import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Member } from '../manifest/publish';
import type { Stage } from '../stage/stage';
import type { Stream } from '../stream/stream';

// These go by shape, not by class: the classes import the pipeline, which imports this.

export function isStream(member: Member): member is Stream {
  return !('stageName' in member);
}

export function queuesOf(stage: Stage): { readonly queue?: IQueue; readonly deadLetterQueue?: IQueue } {
  return stage.kind === 'queueSource' ? (stage as Stage & { queue: IQueue }) : {};
}
