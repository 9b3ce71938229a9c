import assert from 'node:assert/strict';
import { membersOf } from './mapping';

/** Throws if the run broke a promise. It reads the streams and files without Tailrace's decoder. */
export function checkPromises(run) {
  assert.equal(run.isStalled, false, 'the pipeline stalled');
  const surprises = run.errors.filter(({ message }) => !/injected|taken over/.test(message));
  assert.deepEqual(surprises, [], 'a stage threw an error of its own');
  const [input, middle] = [run.input, run.middle].map(({ stream }) => contentsOf(run, stream));
  checkProducer(run, input);
  checkConsumer(run, input, middle);
  checkLoader(run, middle);
}

function checkProducer({ sent, isCalm }, input) {
  const values = input.map(({ value }) => value);
  assert.deepEqual(byKey(firsts(values, 'n'), 'n'), byKey(sent, 'n'), 'the producer lost or reordered a record');
  if (isCalm) assert.equal(values.length, sent.length, 'the producer repeated a record');
}

function checkConsumer({ objects, handled, overlaps, isCalm }, input, middle) {
  const letters = new Map(
    objects
      .bodies('work', 'dead-letters/')
      .map(JSON.parse)
      .map((letter) => [letter.id, letter]),
  );
  for (const { id, text, value } of input) {
    const isBad = value.fate === 'reject' || value.fate === 'poison';
    const letter = letters.get(id);
    if (isBad) assert.ok(letter, 'a bad record is not among the dead letters');
    if (!letter) continue;
    assert.equal(letter.payload.text, text, 'a dead letter does not hold its payload');
    assert.ok(isBad || (!isCalm && letter.error.name === 'Crash'), 'a good record became a dead letter');
  }
  const good = input.filter(({ id }) => !letters.has(id)).map(({ id, value }) => ({ ...value, id }));
  const firstDeliveries = (list) =>
    byKey(
      firsts(list, 'id').filter(({ id }) => !letters.has(id)),
      'id',
    );
  const outputs = middle.map(({ value }) => value);
  assert.deepEqual(firstDeliveries(handled), byKey(good, 'id'), 'the handler missed a record or got one out of order');
  const passed = good.filter(({ fate }) => fate !== 'filter');
  assert.deepEqual(firstDeliveries(outputs), byKey(passed, 'id'), 'an output was lost or reordered');
  assert.deepEqual(overlaps, [], 'two records of one key ran at once');
  if (isCalm)
    assert.deepEqual([handled.length, outputs.length], [good.length, passed.length], 'the consumer repeated a record');
}

function checkLoader({ objects, recordLimit = Number.POSITIVE_INFINITY }, middle) {
  const name = (key) => key.split('/').at(-1);
  const keys = objects.keys('lake').sort((a, b) => (name(a) < name(b) ? -1 : 1));
  const files = keys.map((key) => objects.stored.get(`lake/${key}`).bytes.toString().split('\n').slice(0, -1));
  assert.ok(
    files.every(({ length }) => length > 0 && length <= recordLimit),
    'a file is empty or over its limit',
  );
  assert.deepEqual(
    files.flat().sort(),
    middle.map(({ text }) => text).sort(),
    'the files do not hold each record exactly once',
  );
  const rows = files.flat().map((line) => JSON.parse(line));
  assert.deepEqual(
    byKey(rows, 'id'),
    byKey(
      middle.map(({ value }) => value),
      'id',
    ),
    'the files are out of order',
  );
}

/** Every record of a stream in the order of its arrival, with large items fetched. */
function contentsOf({ streams, objects }, stream) {
  const records = streams
    .shards(stream)
    .flatMap(({ shardId, records }) => records.map((record) => ({ ...record, shardId })));
  return records
    .sort((a, b) => (a.sequenceNumber < b.sequenceNumber ? -1 : 1))
    .flatMap((record) =>
      membersOf(record).map(({ data }, index) => {
        const pointer = JSON.parse(data)['@S3Item'];
        const text = (pointer ? objects.stored.get(`${pointer.bucket}/${pointer.key}`).bytes : data).toString();
        return {
          id: `${stream.split('/')[1]}/${record.shardId}/${record.sequenceNumber}/${index}`,
          text,
          value: JSON.parse(text),
        };
      }),
    );
}

function firsts(values, member) {
  const seen = new Set();
  return values.filter((value) => !seen.has(value[member]) && seen.add(value[member]));
}

function byKey(values, member) {
  const groups = {};
  for (const value of values) groups[value.key] = [...(groups[value.key] ?? []), value[member]];
  return groups;
}
