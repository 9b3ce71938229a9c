import { version } from '../../package.json';
import { type DeadLetter, payloadOf } from '../dead-letters/dead-letter';
import { StreamWriter } from '../producer/writer';
import { APPLICATION_NAME } from './monitoring/notice';
import type { Run } from './run';

const SCHEMA = 'iglu:com.snowplowanalytics.snowplow.badrows/generic_error/jsonschema/1-0-0';
/** In base64 it still fits a Kinesis record. */
const MAX_PAYLOAD_BYTES = 700_000;

/** Resolves once the stream has every row, so a crash can repeat one but not lose it. */
export async function sendBadRows({ config, services, stopAt }: Run, letters: readonly DeadLetter[]): Promise<void> {
  if (!config.badRows || letters.length === 0) return;
  const streams = services.badRowStreams ?? services.streams;
  const onThrottle = (records: number): void => services.telemetry.count('ThrottledWrites', records);
  const rows = letters.map((letter) => ({ bytes: Buffer.from(JSON.stringify(badRow(letter))) }));
  const results = await new StreamWriter(config.badRows, { ...services, streams }, onThrottle).write(rows, stopAt);
  for (const result of results) if ('error' in result) throw result.error;
}

function badRow(letter: DeadLetter): object {
  const payload = payloadOf(letter);
  const errors = [letter.error.message];
  if (payload.length > MAX_PAYLOAD_BYTES) {
    errors.push(`This row has the first ${MAX_PAYLOAD_BYTES} bytes. Dead letter ${letter.id} has them all.`);
  }
  return {
    schema: SCHEMA,
    data: {
      processor: { artifact: APPLICATION_NAME, version },
      failure: { timestamp: letter.failedAt, errors },
      payload: payload.toString('base64', 0, MAX_PAYLOAD_BYTES),
    },
  };
}
