import { DecodeError, type Decoder } from '../format/decoder';
import { MAX_JSON_DEPTH } from '../format/json';
import type { StreamRecord, WireRecord } from '../format/record';
import { endOf, type Position, positionOf } from '../shards/position';
import { persist, type Retrying } from './retry';

/** A record that can never be decoded, as it stands in the stream. */
export interface UndecodableRecord {
  readonly record: WireRecord;
  readonly error: Error;
}

export interface DecodedSlice {
  readonly records: StreamRecord[];
  readonly failures: UndecodableRecord[];
  /** The checkpoint that covers all of it. */
  readonly end: Position;
}

/** Pointers and compression hide size, so a page is cut wherever its payloads pass this. */
const SLICE_BYTES = 16 * 1024 * 1024;
const CONCURRENT_FETCHES = 8;

/** Decodes records from `Decoder.unpack`, in order and in bounded memory. */
export async function* decodeInSlices(
  decoder: Decoder,
  unpacked: readonly WireRecord[],
  retrying: Retrying,
): AsyncGenerator<DecodedSlice> {
  for (let next = 0; next < unpacked.length; ) {
    const first = next;
    const outcomes: (Outcome | undefined)[] = [];
    const fetches: Promise<void>[] = [];
    let bytes = 0;
    const store = (index: number, outcome: Outcome): void => {
      outcomes[index] = outcome;
      if (!(outcome instanceof DecodeError)) bytes += outcome.bytes.length;
    };
    while (next < unpacked.length && bytes < SLICE_BYTES) {
      const index = outcomes.push(undefined) - 1;
      const record = unpacked[next++] as WireRecord;
      const outcome = decode(decoder, record);
      if (!(outcome instanceof Promise)) store(index, outcome);
      else fetches.push(fetched(outcome, () => decode(decoder, record), retrying).then((got) => store(index, got)));
      if (fetches.length === CONCURRENT_FETCHES) await Promise.all(fetches.splice(0));
    }
    await Promise.all(fetches);

    const slice: DecodedSlice = { records: [], failures: [], end: endAt(unpacked, next) };
    outcomes.forEach((outcome, index) => {
      if (!(outcome instanceof DecodeError)) slice.records.push(outcome as StreamRecord);
      else slice.failures.push({ record: unpacked[first + index] as WireRecord, error: outcome });
    });
    yield slice;
  }
}

type Outcome = StreamRecord | DecodeError;

function decode(decoder: Decoder, record: WireRecord): Outcome | Promise<Outcome> {
  try {
    const decoded = decoder.decode(record);
    return decoded instanceof Promise ? decoded.then(withinLimits).catch(asOutcome) : withinLimits(decoded);
  } catch (error) {
    return asOutcome(error);
  }
}

/** JSON this long could be past a limit. Thrown in a listener, that would end every reader that is given the record. */
function withinLimits(record: StreamRecord): StreamRecord {
  if (record.bytes.length > 2 * MAX_JSON_DEPTH) void record.data;
  return record;
}

function asOutcome(error: unknown): DecodeError {
  if (error instanceof DecodeError) return error;
  throw error;
}

/** Waits for a fetch that has begun, and makes further ones for as long as S3 fails. */
function fetched(
  begun: Promise<Outcome>,
  again: () => Outcome | Promise<Outcome>,
  retrying: Retrying,
): Promise<Outcome> {
  let attempts = 0;
  return persist(async () => (attempts++ === 0 ? begun : again()), retrying);
}

function endAt(unpacked: readonly WireRecord[], next: number): Position {
  const last = unpacked[next - 1] as WireRecord;
  return unpacked[next]?.sequenceNumber === last.sequenceNumber ? positionOf(last) : endOf(last.sequenceNumber);
}
