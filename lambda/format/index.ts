export { DecodeError } from './decode-error';
export { type DecodedEvent, type DecodeEventOptions, type DecodeFailure, decodeEvent } from './decode-event';
export type { StreamRecord } from './record';
