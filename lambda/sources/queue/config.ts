import type { StreamConfig } from '../../format/stream-config';
import type { OnRecordError, StageConfig } from '../../stage/config';

export interface QueueSourceConfig extends StageConfig, MessageRules {
  readonly kind: 'queueSource';
  readonly to: StreamConfig;
  readonly queueArn: string;
  readonly queueUrl: string;
  /** An existing queue may have none. */
  readonly deadLetterQueueArn?: string;
  readonly deadLetterQueueUrl?: string;
  readonly fifo: boolean;
  /** How long a message stays hidden after its first failed delivery. */
  readonly firstRetrySeconds: number;
  readonly onRecordError?: OnRecordError;
}

/** How a message becomes a record. */
export interface MessageRules {
  /** The only place into which an extended client's pointers are followed. */
  readonly largeMessages: { readonly bucket: string; readonly prefix: string };
  readonly partitionKey?: MessageKey;
  readonly unwrapSns?: boolean;
  readonly wrap?: boolean;
}

/** A dotted path into a JSON body, a message attribute, or the message's group. */
export type MessageKey = string | { readonly attribute: string } | { readonly messageGroup: true };
