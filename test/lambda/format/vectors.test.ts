import { CreateBucketCommand } from '@aws-sdk/client-s3';
import { DecodeError, decodeEvent } from 'tailrace/runtime';
import { s3Objects } from '../../../lambda/aws/s3';
import { createEncoder } from '../../../lambda/format/encoder';
import { defaultKey } from '../../../lambda/producer/outgoing';
import vectors from '../../fixtures/wire.json';
import { s3 } from '../../support/emulated';
import { eventOf } from '../../support/records';

const CAUSES = {
  'parse-true-on-non-json': /not valid JSON/,
  'lz-reference-before-start': /before the start of the output/,
  'lz-truncated-reference': /ends inside a back-reference/,
  's3-object-missing': /S3 object not found/,
  's3-etag-mismatch': /does not match the eTag/,
  'kpl-bad-md5': /checksum mismatch/,
  'kpl-truncated': /truncated: checksum mismatch/,
};

beforeAll(async () => {
  await s3.send(new CreateBucketCommand({ Bucket: 'orders-large' }));
  const objects = s3Objects({});
  for (const [path, body] of vectors.flatMap((vector) => Object.entries(vector.s3Objects ?? {}))) {
    await objects.put(...path.split('/'), Buffer.from(body, 'base64'));
  }
});

function decode({ dataBase64, partitionKey, options }) {
  const event = eventOf(Buffer.from(dataBase64, 'base64'));
  event.Records[0].kinesis.partitionKey = partitionKey;
  return decodeEvent(event, options);
}

test.each(vectors.filter((vector) => vector.expected))('reads $name', async (vector) => {
  const { records, failures } = await decode(vector);
  expect(failures).toEqual([]);
  const found = records.map(({ data, text, bytes, partitionKey, explicitHashKey, subSequenceNumber }, index) => {
    const forms = { json: data, text, dataBase64: bytes.toString('base64') };
    const form = Object.keys(forms).find((name) => name in vector.expected[index]);
    return { [form]: forms[form], partitionKey, explicitHashKey, subSequenceNumber };
  });
  expect(found).toEqual(vector.expected);
});

test.each(vectors.filter((vector) => vector.expectedError))('refuses $name', async (vector) => {
  const { records, failures } = await decode(vector);
  expect(records).toEqual([]);
  expect(failures).toHaveLength(1);
  expect(failures[0].error).toBeInstanceOf(DecodeError);
  expect(failures[0].error.message).toMatch(CAUSES[vector.name]);
  expect(failures[0].bytes.toString('base64')).toBe(vector.dataBase64);
});

test.each(['scalar-number-auto', 'text-brace-not-json', 'json-looking-string-parse-false'])(
  '%s stays text',
  async (name) => {
    const vector = vectors.find((candidate) => candidate.name === name);
    expect((await decode(vector)).records[0].data).toBe(vector.expected[0].text);
  },
);

const compressedByLifion = vectors.filter(({ name, producer }) => /^lz-/.test(name) && /^lifion/.test(producer));

test.each(compressedByLifion)('writes the bytes and default key that lifion wrote for $name', async (vector) => {
  const { records } = await decode(vector);
  const wire = (await createEncoder('LZ-UTF8')).encode(records[0].bytes);
  expect(wire.toString('base64')).toBe(vector.dataBase64);
  expect(defaultKey(wire)).toBe(vector.partitionKey);
});
