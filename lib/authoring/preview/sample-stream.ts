import type { Services } from '../../../lambda/aws/services';
import { streamNameOf } from '../../../lambda/aws/streams';
import { summarize } from '../../../lambda/dead-letters/dead-letter';
import { DecodeError, Decoder } from '../../../lambda/format/decoder';
import type { WireRecord } from '../../../lambda/format/record';
import type { StreamConfig } from '../../../lambda/format/stream-config';
import { polling, shardPages } from '../../../lambda/reader/pages';
import { messageOf, printLines, type Terminal } from '../../operations/terminal';
import type { SampleRecord } from './sample';

/** The oldest records, shard by shard until there are enough. It keeps no checkpoint. */
export async function sampleStream(
  config: StreamConfig,
  services: Services,
  limit: number,
  { err }: Terminal,
): Promise<SampleRecord[]> {
  const decoder = new Decoder(config, services.objects);
  const streamName = streamNameOf(config.stream);
  const source = polling(services, config.stream, { limit });
  const onRetry = (error: Error): unknown => printLines(err, [`Trying again after: ${messageOf(error)}`]);
  const retrying = { clock: services.clock, signal: new AbortController().signal, onRetry };

  const wires: WireRecord[] = [];
  for (const { shardId } of await services.streams.listShards(config.stream)) {
    if (wires.length >= limit) break;
    for await (const { records, millisBehindLatest } of shardPages(source, shardId, 'oldest', retrying)) {
      const page = records.map(({ data, ...place }) => ({ ...place, streamName, shardId, wire: data }));
      wires.push(...decoder.unpack(page).slice(0, limit - wires.length));
      if (wires.length >= limit || millisBehindLatest === 0) break;
    }
  }

  const sample: SampleRecord[] = [];
  for (const record of wires) {
    try {
      sample.push({ ...record, bytes: (await decoder.decode(record)).bytes });
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      sample.push({ ...record, bytes: record.wire, error: summarize(error) });
    }
  }
  return sample;
}
