import type { KinesisStreamEvent } from 'aws-lambda';
import { decodeEvent } from 'tailrace/runtime';

export async function handler(event: KinesisStreamEvent): Promise<void> {
  for (const { bytes } of (await decodeEvent(event, { shouldParseJson: false })).records) take(bytes);
}
