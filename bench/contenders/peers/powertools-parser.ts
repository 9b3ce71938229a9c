import { KinesisEnvelope } from '@aws-lambda-powertools/parser/envelopes/kinesis';
import { z } from 'zod';

const anything = z.unknown();

export function consumePlain(event: unknown): void {
  for (const data of KinesisEnvelope.parse(event, anything)) take(data);
}
