import type { Services } from '../../../lambda/aws/services';
import { streamNameOf } from '../../../lambda/aws/streams';
import { polling } from '../../../lambda/reader/pages';
import type { Json } from '../app/assembly';
import type { AwsRequest, Middleware } from './gateway';

/** Makes up for where kinesalite differs from Kinesis. */
export function kinesisGaps(services: Services): Middleware {
  let previous: Promise<unknown> = Promise.resolve();
  return (request, next) => {
    if (request.service !== 'kinesis') return next(request);
    // One at a time: an empty read beside a put can move its iterator past that put's records.
    const reply = previous.then(async () => next(await rewritten(request, services)));
    previous = reply.catch(() => {});
    return reply;
  };
}

async function rewritten(request: AwsRequest, services: Services): Promise<AwsRequest> {
  if (!String(request.headers['content-type']).includes('json')) return request;
  const call = JSON.parse(request.body.toString());
  // It knows streams only by name.
  if (call.StreamARN && !call.NextToken) call.StreamName ??= streamNameOf(call.StreamARN);
  // It never answers for a time that no record has reached.
  if (call.ShardIteratorType === 'AT_TIMESTAMP') Object.assign(call, await startAtTime(call, services));
  return { ...request, body: Buffer.from(JSON.stringify(call)) };
}

async function startAtTime({ StreamName, ShardId, Timestamp }: Json, services: Services): Promise<Json> {
  const pages = polling(services, StreamName, { limit: 250, pollDelay: 0 });
  try {
    for await (const { records } of pages(ShardId, 'oldest', new AbortController().signal)) {
      const first = records.find(({ arrivalTime }) => arrivalTime >= Math.round(Timestamp * 1000));
      if (first) return { ShardIteratorType: 'AT_SEQUENCE_NUMBER', StartingSequenceNumber: first.sequenceNumber };
      if (records.length === 0) break;
    }
  } catch {
    // The call itself then fails in the same way, with the emulator's own reply.
  }
  return { ShardIteratorType: 'LATEST' };
}
