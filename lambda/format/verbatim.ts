import { startsWith } from './bytes';
import { DecodeError } from './decode-error';
import { checkFormat } from './version';

// A payload that a reader would take for a wrapper is written behind this mark and a version byte. Neither UTF-8 nor
// LZ-UTF8 can start this way. A KPL tag could not do the job: Lambda drops tags when it unpacks an aggregate.
const MARK = [0xc0, 0x00, 0x54, 0x52];
const VERSION = 1;

export function isVerbatim(wire: Buffer): boolean {
  return startsWith(wire, MARK);
}

export function markVerbatim(payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from([...MARK, VERSION]), payload]);
}

export function verbatimPayload(wire: Buffer): Buffer {
  try {
    checkFormat('the record', wire[MARK.length], VERSION);
  } catch (error) {
    throw new DecodeError((error as Error).message);
  }
  return wire.subarray(MARK.length + 1);
}
