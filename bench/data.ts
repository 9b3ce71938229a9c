import { aggregate } from '../lambda/format/kpl';
import { createCompressor } from '../lambda/format/lz-compress';
import { LOCAL_ACCOUNT, LOCAL_REGION } from '../lib/local/environment';
import { PASS_MARK } from './protocol';

export const STREAM = `arn:aws:kinesis:${LOCAL_REGION}:${LOCAL_ACCOUNT}:stream/clicks`;
export const SHARD = 'shardId-000000000000';

const MAX_EVENT_BYTES = 6 * 1024 * 1024;
const MAX_BATCH_SIZE = 10_000;
/** The KPL's default. */
const AGGREGATE_BYTES = 51_200;

const BROWSERS = ['Firefox', 'Chrome', 'Safari'];
const ASCII_WORDS =
  'tide table surf report harbour ferry lighthouse north wind chart anchor sail price small blue review';
const OTHER_WORDS = '東京 天気 Straße café прилив волна 港 フェリー surf 🏄 ☕ μπλε chart 灯台 północ review';

export interface Shape {
  readonly count: number;
  /** Of each record. */
  readonly bytes: number;
  readonly keys: number;
  readonly isAscii: boolean;
}

export const USUAL: Shape = { count: 10_000, bytes: 334, keys: 20, isAscii: true };

export interface Sample {
  readonly partitionKey: string;
  readonly data: Buffer;
}

/** Made-up click events, the same on every run. */
export function clicks({ count, bytes, keys, isAscii }: Shape): Sample[] {
  const words = (isAscii ? ASCII_WORDS : OTHER_WORDS).split(' ');
  let seed = 1;
  const below = (limit: number): number => {
    seed = (seed * 48_271) % 0x7fff_ffff;
    return seed % limit;
  };
  return Array.from({ length: count }, (_, id) => {
    const partitionKey = `user-${id % keys}`;
    const brief = { id, user: { id: partitionKey, site: id % 1000 }, browser: BROWSERS[below(3)], search: '' };
    const details = {
      url: `https://shop.example/items/${below(10_000)}`,
      session: `${below(2 ** 30).toString(16)}-${below(2 ** 30).toString(16)}`,
      time: new Date(Date.UTC(2027, 0, 1) + id * 37).toISOString(),
      screen: { width: 320 + below(2000), height: 480 + below(1000) },
      items: [] as object[],
    };
    const click = bytes < 300 ? brief : { ...brief, ...details };
    let room = bytes - Buffer.byteLength(JSON.stringify(click));
    while (room > 150) {
      const item = { sku: below(100_000), name: `${words[below(16)]} ${words[below(16)]}`, price: below(9999) / 100 };
      room -= Buffer.byteLength(JSON.stringify(item)) + (details.items.push(item) > 1 ? 1 : 0);
    }
    for (let word = `${words[below(16)]} `; Buffer.byteLength(word) <= room; word = `${words[below(16)]} `) {
      click.search += word;
      room -= Buffer.byteLength(word);
    }
    click.search += ' '.repeat(room);
    return { partitionKey, data: Buffer.from(JSON.stringify(click)) };
  });
}

/** Events of KPL aggregates, each of one key. */
export function kplEvents(samples: readonly Sample[]): string[] {
  const open = new Map<string, { wire: Buffer }[]>();
  const groups: [string, { wire: Buffer }[]][] = [];
  for (const { partitionKey, data } of samples) {
    let members = open.get(partitionKey);
    if (!members || (members.length + 1) * data.length > AGGREGATE_BYTES) {
      members = [];
      open.set(partitionKey, members);
      groups.push([partitionKey, members]);
    }
    members.push({ wire: data });
  }
  return kinesisEvents(groups.map(([key, members]) => ({ partitionKey: key, data: aggregate(members, key) })));
}

export function compressed(samples: readonly Sample[]): Sample[] {
  const compress = createCompressor();
  return samples.map(({ partitionKey, data }) => ({ partitionKey, data: compress(data) }));
}

function sequenceNumber(index: number): string {
  return `4959${PASS_MARK}${String(index).padStart(52 - PASS_MARK.length, '0')}`;
}

/** The events that Lambda would make of a backlog, as JSON. */
export function kinesisEvents(samples: readonly Sample[], batchSize = MAX_BATCH_SIZE): string[] {
  const records = samples.map(({ partitionKey, data }, index) => ({
    kinesis: {
      kinesisSchemaVersion: '1.0',
      partitionKey,
      sequenceNumber: sequenceNumber(index),
      data: data.toString('base64'),
      approximateArrivalTimestamp: Date.now() / 1000,
    },
    eventSource: 'aws:kinesis',
    eventVersion: '1.0',
    eventID: `${SHARD}:${sequenceNumber(index)}`,
    eventName: 'aws:kinesis:record',
    invokeIdentityArn: `arn:aws:iam::${LOCAL_ACCOUNT}:role/Clicks-WebOnlyFirefoxRole1A2B3C4D-0123456789AB`,
    awsRegion: LOCAL_REGION,
    eventSourceARN: STREAM,
  }));
  return inEvents(records, batchSize);
}

export function queueEvents(samples: readonly Sample[], batchSize: number): string[] {
  const messages = samples.map(({ data }, index) => ({
    messageId: String(index).padStart(36, '0'),
    receiptHandle: String(index).padStart(400, 'A'),
    body: data.toString(),
    attributes: { ApproximateReceiveCount: '1', SentTimestamp: String(Date.now()) },
    messageAttributes: {},
    eventSource: 'aws:sqs',
  }));
  return inEvents(messages, batchSize);
}

/** What a producer is given. */
export function putInput(samples: readonly Sample[]): string[] {
  return [JSON.stringify({ records: samples.map(({ partitionKey, data }) => ({ partitionKey, data: `${data}` })) })];
}

function inEvents(records: readonly object[], batchSize: number): string[] {
  const events: string[][] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const json of records.map((record) => JSON.stringify(record))) {
    size += json.length + 1;
    if (size > MAX_EVENT_BYTES || events.at(-1)?.length === batchSize) {
      events.push([]);
      size = json.length + '{"Records":[]}'.length;
    }
    events.at(-1)?.push(json);
  }
  return events.map((batch) => `{"Records":[${batch.join()}]}`);
}
