import type { RemovalPolicy } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';

/** Given for one construct, or on the pipeline for all of them. */
export interface DataProtection {
  /**
   * Encrypts the streams, queues, buckets and table that are created.
   * @default - keys that AWS manages
   */
  readonly encryptionKey?: IKey;
  /**
   * What happens to streams, queues, buckets, the table and logs when they leave the stack.
   * `DESTROY` empties buckets first.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;
}
