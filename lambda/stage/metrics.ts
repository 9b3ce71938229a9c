/** Each metric has the dimensions `service` (the pipeline) and `stage`. */
export const METRIC_NAMESPACE = 'Tailrace';

export const METRIC_NAMES = [
  /** Records that the stage has finished with, in whatever way. A retry does not count again. */
  'RecordsIn',
  /** Records stored in a stream or a file. */
  'RecordsOut',
  'DeadLetters',
  /** Failed records that a stage was told to drop. */
  'Discarded',
  /** Batches sent back to be tried again, because something failed. */
  'Held',
  'ThrottledWrites',
  'FilesWritten',
  'OverdueBuffers',
] as const;

export type MetricName = (typeof METRIC_NAMES)[number];
