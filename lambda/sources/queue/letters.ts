import { type DeadLetter, type Failure, payloadOf, type QueuePlace } from '../../dead-letters/dead-letter';
import type { Conversion, MessageConverter } from './converter';
import { type QueueMessage, receiveCountOf } from './message';

/** A payload from S3 is kept in place of its pointer. Any other is kept as it came, for a replay under new settings. */
export function queueFailure(queue: string, { message, fetched }: Conversion, error: Error): Failure<QueuePlace> {
  const { body, ...rest } = fetched?.message ?? message;
  return {
    id: message.messageId,
    place: { source: 'queue', queue, message: rest },
    bytes: fetched?.bytes ?? Buffer.from(body),
    decoded: fetched !== undefined,
    error,
    attempts: receiveCountOf(message),
  };
}

export function convertLetter(
  converter: MessageConverter,
  letter: DeadLetter<QueuePlace>,
): Conversion | Promise<Conversion> {
  const bytes = payloadOf(letter);
  const message = { ...letter.place.message, body: letter.decoded ? '' : bytes.toString() } as QueueMessage;
  return letter.decoded ? converter.convertFetched(message, { message, bytes }) : converter.convert(message);
}
