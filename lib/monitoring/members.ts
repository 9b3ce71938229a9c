import type { Member } from '../manifest/publish';
import type { QueueSource } from '../sources/queue-source';
import type { Stage } from '../stage/stage';
import type { Stream } from '../stream/stream';

// These go by shape, not by class: the classes import the pipeline, which imports this.

export function isStream(member: Member): member is Stream {
  return !('stageName' in member);
}

export function isQueueSource(stage: Stage): stage is QueueSource {
  return stage.kind === 'queueSource';
}
