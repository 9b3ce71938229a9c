import type { Duration } from 'aws-cdk-lib';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { MessageKey } from '../../lambda/sources/queue/config';
import type { OnRecordError } from '../../lambda/stage/config';
import type { StageProps } from '../stage/stage';
import type { StreamLike } from '../stream/stream';

export interface QueueSourceProps extends StageProps {
  /** The stream to write. */
  readonly to: StreamLike;
  /**
   * A queue that exists already, or its name, URL or ARN. With it, `fifo`, `visibilityTimeout`, `deadLetterQueue` and
   * `encryptionKey` say how that queue is set up.
   * @default - a new queue
   */
  readonly queue?: IQueue | string;
  /**
   * A name for the new queue.
   * @default - a name that CloudFormation makes up
   */
  readonly queueName?: string;
  /**
   * Whether the queue is FIFO. Each group's order is then kept into the stream.
   * @default - whether the queue's name ends in `.fifo`
   */
  readonly fifo?: boolean;
  /**
   * Where SQS moves a message that keeps killing the function. Bad messages go to the work bucket instead.
   * @default - a new queue; for an existing queue, the one that the app gave it
   */
  readonly deadLetterQueue?: IQueue;
  /**
   * It must exceed the function's timeout plus the batching window.
   * @default - six timeouts plus the batching window; an imported queue is taken to have 30 seconds
   */
  readonly visibilityTimeout?: Duration;
  /**
   * A dotted path into a JSON body, `{ attribute: name }` or `{ messageGroup: true }`. A message without that value
   * becomes a dead letter.
   * @default - the group on a FIFO queue; otherwise records are spread over the shards
   */
  readonly partitionKey?: MessageKey;
  /**
   * Whether to take messages out of their SNS envelopes. Those with none pass as they are.
   * @default false
   */
  readonly unwrapSns?: boolean;
  /**
   * Whether to write `{ receipt_handle, md5_of_body, body, attribute_list }` in place of the body alone.
   * @default false
   */
  readonly wrap?: boolean;
  /**
   * What happens to a message that cannot go into the stream. `discard` loses it. `stop`, on a FIFO queue, holds its group.
   * @default 'deadLetter'
   */
  readonly onRecordError?: OnRecordError;
  /**
   * Where the SQS and SNS extended clients leave large payloads. Pointers to any other place are not followed.
   * @default - `large-messages/<stage name>/` in the work bucket
   */
  readonly largeMessages?: LargeMessagesProps;
  /**
   * The most messages in one invocation: up to 10,000, or 10 from a FIFO queue.
   * @default - 1,000, or 10 from a FIFO queue or with a batching window of zero
   */
  readonly batchSize?: number;
  /**
   * How long Lambda may gather messages before it invokes the function. A FIFO queue has none.
   * @default Duration.seconds(1)
   */
  readonly batchingWindow?: Duration;
  /**
   * The most invocations at once, from 2 to 1,000.
   * @default 10
   */
  readonly maxConcurrency?: number;
}

export interface LargeMessagesProps {
  /**
   * Its objects must outlive the messages that point to them.
   * @default - a new bucket for this source alone, whose objects expire after 35 days
   */
  readonly bucket?: IBucket;
  /**
   * What every key starts with.
   * @default - the whole bucket, which suits clients that name objects by a bare UUID
   */
  readonly prefix?: string;
}
