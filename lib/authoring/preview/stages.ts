import type { ConsumerConfig } from '../../../lambda/consumer/config';
import { summarize } from '../../../lambda/dead-letters/dead-letter';
import { Decoder } from '../../../lambda/format/decoder';
import type { WireRecord } from '../../../lambda/format/record';
import type { LoaderConfig } from '../../../lambda/loader/config';
import { payloadFor } from '../../../lambda/loader/payload';
import { previewRecord } from '../../../lambda/loader/preview';
import type { QueueSourceConfig } from '../../../lambda/sources/queue/config';
import { MessageConverter } from '../../../lambda/sources/queue/converter';
import { CONFIG_VARIABLE } from '../../../lambda/stage/config';
import type { PreviewEvent, PreviewOutcome } from '../../../lambda/stage/events';
import type { LocalCloud } from '../../local/cloud/cloud';
import { LocalFunction } from '../../local/functions/local-function';
import type { LocalStage } from '../../local/functions/local-stage';
import type { SampleMessage, SampleRecord } from './sample';

export type StreamSample = SampleRecord & WireRecord;

/** What one stage made of one record. */
export interface Passage extends PreviewOutcome {
  /** An origin has none. */
  readonly input?: Buffer;
  /** A sample of the S3 key of a loader's file. */
  readonly key?: string;
}

export interface Host {
  readonly cloud: LocalCloud;
  /** Gets what the stages print. */
  log(line: string): void;
}

export async function previewQueueSource(
  { entry }: LocalStage,
  messages: readonly SampleMessage[],
  { cloud }: Host,
): Promise<Passage[]> {
  const converter = new MessageConverter(entry.config as QueueSourceConfig, cloud.services.objects);
  const passages: Passage[] = [];
  for (const sample of messages) {
    const { message, fetched } = sample;
    const { record, error } = sample.error
      ? { record: undefined, error: sample.error }
      : await (fetched ? converter.convertFetched(message, fetched) : converter.convert(message));
    const outputs = record ? [{ partitionKey: record.partitionKey, base64: record.bytes.toString('base64') }] : [];
    passages.push({ input: Buffer.from(message.body), steps: [], outputs, error: error && summarize(error) });
  }
  return passages;
}

export function previewOrigin(stage: LocalStage, maxBatchSize: number, host: Host): Promise<Passage[]> {
  return invoke(stage, { maxBatchSize }, { records: [] }, host);
}

export async function previewConsumer(
  stage: LocalStage,
  records: readonly StreamSample[],
  host: Host,
): Promise<Passage[]> {
  const decoded = records.filter(({ error }) => !error);
  const event = {
    records: decoded.map(({ bytes, wire, ...place }) => ({ ...place, base64: bytes.toString('base64') })),
  };
  const outcomes = await invoke(stage, {}, event, host);
  return records.map(({ bytes, error }) => ({
    input: bytes,
    ...(error ? { steps: [], outputs: [], error } : (outcomes.shift() as PreviewOutcome)),
  }));
}

export async function previewLoader(
  { entry }: LocalStage,
  records: readonly StreamSample[],
  { cloud }: Host,
): Promise<Passage[]> {
  const config = entry.config as LoaderConfig;
  const passageOf = async (record: StreamSample): Promise<Passage> => {
    const passage = { input: record.bytes, steps: [], outputs: [] };
    const isRaw = config.purpose === 'raw';
    if (record.error && !isRaw) return { ...passage, error: record.error };
    try {
      const payload = isRaw ? await payloadFor('raw', new Decoder({}, cloud.services.objects), record) : record.bytes;
      const { key, bytes } = previewRecord(config, record, payload);
      return { ...passage, key, outputs: [{ base64: bytes.toString('base64') }] };
    } catch (error) {
      return { ...passage, error: summarize(error) };
    }
  };
  return Promise.all(records.map(passageOf));
}

/** The stream that an output goes to. A loader's outputs go to none. */
export function streamOf({ entry: { config } }: LocalStage, route = ''): string | undefined {
  if (config.kind === 'loader') return undefined;
  return (config.kind === 'consumer' ? (config as ConsumerConfig).routes[route] : (config as QueueSourceConfig).to)
    ?.stream;
}

/** Runs the bundle that would be deployed, with a config that makes it answer a preview and nothing else. */
async function invoke(stage: LocalStage, settings: object, event: PreviewEvent, host: Host): Promise<PreviewOutcome[]> {
  const { definition } = stage.code;
  const config = JSON.stringify({ ...stage.entry.config, ...settings, preview: true });
  const environment = { ...definition.environment, [CONFIG_VARIABLE]: config };
  const code = new LocalFunction({ ...definition, environment }, host.cloud);
  const { value, error } = await code.invoke(JSON.stringify(event), (line) => host.log(`[${stage.name}] ${line}`));
  code.close();
  if (error) throw new Error(`${error.errorType}: ${error.errorMessage}`);
  if (!Array.isArray(value)) throw new Error('Its handler was not made by tailrace/runtime');
  return value;
}
