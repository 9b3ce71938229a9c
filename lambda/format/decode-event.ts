import { isDeepStrictEqual } from 'node:util';
import type { KinesisStreamEvent } from 'aws-lambda';
import type { Connection } from '../aws/connection';
import type { Objects } from '../aws/objects';
import { awsServices } from '../aws/services';
import { connectionOf, type S3Options, streamConfigOf } from '../client/options';
import { flag, isObject, oneOf, problemsWith, type Rules, rule, text, textList } from '../client/rules';
import { DecodeError, Decoder } from './decoder';
import { wireRecordsOf } from './event';
import { MAX_JSON_DEPTH } from './json';
import { type RecordPlace, recordId, type StreamRecord, type WireRecord } from './record';

/** All of an event's payloads are in memory together, and each can be a thousand times its size on the wire. */
const MAX_EVENT_BYTES = 512 * 1024 * 1024;
const CONCURRENT_DOWNLOADS = 8;

export interface DecodeEventOptions extends Connection {
  /**
   * Gzip is recognised whatever this says.
   * @default - none
   */
  readonly compression?: 'LZ-UTF8' | 'gzip';
  /**
   * Whether to unpack KPL aggregates. `'auto'` is the same as `true`.
   * @default 'auto'
   */
  readonly shouldDeaggregate?: boolean | 'auto';
  /**
   * `'auto'` parses objects and arrays. `true` parses scalars too, and makes a failure of anything but JSON.
   * @default 'auto'
   */
  readonly shouldParseJson?: boolean | 'auto';
  /**
   * Whether to follow pointers into `s3.bucketName`.
   * @default false
   */
  readonly useS3ForLargeItems?: boolean;
  /** It takes a producer's settings too, so that both sides can share one object. */
  readonly s3?: Omit<S3Options, 'tags'>;
  /**
   * The default for `s3.bucketName`.
   * @default - the stream that the event came from
   */
  readonly streamName?: string;
}

/** A record that will never decode. */
export interface DecodeFailure extends RecordPlace {
  readonly id: string;
  /** As the record was in the stream. */
  readonly bytes: Buffer;
  readonly error: DecodeError;
}

export interface DecodedEvent<Data = unknown> {
  readonly records: StreamRecord<Data>[];
  readonly failures: DecodeFailure[];
}

/** Decodes a Lambda event from Kinesis, in order. It rejects if S3 cannot be read, so that Lambda tries again. */
export async function decodeEvent<Data = unknown>(
  event: KinesisStreamEvent,
  options: DecodeEventOptions = {},
): Promise<DecodedEvent<Data>> {
  check(event, options);
  const wireRecords = wireRecordsOf(event);
  const decoder = decoderFor(options.streamName ?? wireRecords[0]?.streamName ?? '', options);
  const outcomes = await decodeAll(decoder, decoder.unpack(wireRecords));
  const decoded: DecodedEvent<Data> = { records: [], failures: [] };
  for (const outcome of outcomes) {
    if ('error' in outcome) decoded.failures.push(outcome);
    else decoded.records.push(outcome as StreamRecord<Data>);
  }
  return decoded;
}

async function decodeAll(decoder: Decoder, sources: readonly WireRecord[]): Promise<(StreamRecord | DecodeFailure)[]> {
  const outcomes = new Array<StreamRecord | DecodeFailure>(sources.length);
  const errors: unknown[] = [];
  const downloads: Promise<void>[] = [];
  let size = 0;

  const keep = (index: number, record: StreamRecord): void => {
    // JSON this long could be past a limit, which must show here and not later as an exception.
    if (record.bytes.length > 2 * MAX_JSON_DEPTH) void record.data;
    size += record.bytes.length;
    outcomes[index] = record;
  };
  const fail = (index: number, error: unknown): void => {
    if (error instanceof DecodeError) outcomes[index] = failureOf(sources[index] as WireRecord, error);
    else errors.push(error);
  };
  const start = (index: number): void => {
    try {
      if (size > MAX_EVENT_BYTES) throw new DecodeError(`the event expands past the limit of ${MAX_EVENT_BYTES} bytes`);
      const record = decoder.decode(sources[index] as WireRecord);
      if (record instanceof Promise) downloads.push(settle(index, record));
      else keep(index, record);
    } catch (error) {
      fail(index, error);
    }
  };
  const settle = (index: number, download: Promise<StreamRecord>): Promise<void> =>
    download.then((record) => keep(index, record)).catch((error) => fail(index, error));

  for (let index = 0; index < sources.length && errors.length === 0; index++) {
    start(index);
    if (downloads.length === CONCURRENT_DOWNLOADS) await downloads.shift();
  }
  await Promise.all(downloads);
  if (errors.length > 0) throw errors[0];
  return outcomes;
}

function failureOf({ wire, arrivalTime: _, ...place }: WireRecord, error: DecodeError): DecodeFailure {
  return { ...place, id: recordId(place), bytes: wire, error };
}

function decoderFor(stream: string, options: DecodeEventOptions): Decoder {
  const { compression, shouldDeaggregate, shouldParseJson } = options;
  const config = streamConfigOf(stream, { ...options, compression: compression === 'gzip' ? undefined : compression });
  return new Decoder({ ...config, shouldDeaggregate, shouldParseJson }, objectsAt(connectionOf(options, options.s3)));
}

let latest: { readonly connection: Connection; readonly objects: Objects } | undefined;

/** A function passes the same options with every event, and so keeps its S3 connections. */
function objectsAt(connection: Connection): Objects {
  if (!latest || !isDeepStrictEqual(latest.connection, connection)) {
    latest = { connection, objects: awsServices({ s3: connection }).objects };
  }
  return latest.objects;
}

function check(event: KinesisStreamEvent, options: DecodeEventOptions): void {
  if (!Array.isArray(event?.Records) || !event.Records.every((record) => typeof record?.kinesis?.data === 'string')) {
    throw new TypeError('decodeEvent takes a Lambda event from Kinesis, with Records[].kinesis.data');
  }
  const connection: Rules = {
    region: text,
    endpoint: text,
    credentials: rule('keys or a provider', (value) => isObject(value) || typeof value === 'function'),
  };
  const problems = problemsWith(options, {
    ...connection,
    compression: oneOf('LZ-UTF8', 'gzip'),
    shouldDeaggregate: oneOf(true, false, 'auto'),
    shouldParseJson: oneOf(true, false, 'auto'),
    useS3ForLargeItems: flag,
    streamName: text,
    s3: {
      ...connection,
      bucketName: text,
      prefix: rule('a string', (value) => typeof value === 'string'),
      largeItemThreshold: rule('a number', (value) => typeof value === 'number'),
      nonS3Keys: textList,
    },
  });
  if (options.s3?.bucketName !== undefined && options.useS3ForLargeItems === undefined) {
    problems.push('s3.bucketName has no effect without useS3ForLargeItems: true');
  }
  if (problems.length > 0) throw new TypeError(`decodeEvent cannot take these options:\n- ${problems.join('\n- ')}`);
}
