/** How records are written to one stream and read from it. The construct gives both sides the same one. */
export interface StreamConfig {
  /** The stream's ARN or, outside a pipeline, its name. */
  readonly stream: string;
  readonly compression?: 'LZ-UTF8';
  /** Whether writers pack records into KPL aggregates. Readers unpack them either way. */
  readonly aggregate?: boolean;
  readonly largeItems?: LargeItemsConfig;
}

export interface LargeItemsConfig {
  /** The only bucket into which readers follow pointers. */
  readonly bucket: string;
  /** Writers put objects under it, and readers refuse pointers to any other key. */
  readonly prefix: string;
  /** A payload of more bytes than this goes to S3. */
  readonly threshold: number;
  readonly nonS3Keys?: readonly string[];
}
