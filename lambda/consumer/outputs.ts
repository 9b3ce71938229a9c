import { isAnyArrayBuffer } from 'node:util/types';
import { toBytes } from '../format/payload';
import { faultOf } from '../producer/outgoing';
import type { OutgoingRecord } from '../producer/writer';
import { type ConsumerConfig, ONLY_ROUTE } from './config';

export interface Output {
  /** As a handler's result: a record goes as its bytes, a string as text, and any other value as JSON. */
  readonly value: unknown;
  /**
   * A name in the consumer's `to`, where that holds several streams.
   * @default - the one stream
   */
  readonly to?: string;
  /** @default - the input's */
  readonly partitionKey?: string;
}

export class Outputs {
  constructor(readonly list: readonly Output[]) {}
}

/** Return it from a handler to send any number of records, each to a stream and under a key of its own. */
export function emit(outputs: readonly Output[]): Outputs {
  return new Outputs(outputs);
}

export interface RoutedRecord extends OutgoingRecord {
  readonly route: string;
}

const NOTHING: readonly RoutedRecord[] = [];

/** The records that a handler's result stands for. With no `to`, a plain result is the handler's own affair. */
export function routeResult(result: unknown, inputKey: string, { routes }: ConsumerConfig): readonly RoutedRecord[] {
  if (result === undefined) return NOTHING;
  const route = ({ value, to = ONLY_ROUTE, partitionKey = inputKey }: Output): RoutedRecord => {
    if (!Object.hasOwn(routes, to)) throw new Error(describeMissingRoute(to, Object.keys(routes)));
    // The handler may fill its own buffer again before the output is written.
    const bytes = ArrayBuffer.isView(value) || isAnyArrayBuffer(value) ? Buffer.from(toBytes(value)) : toBytes(value);
    const record = { route: to, bytes, partitionKey: partitionKey || undefined };
    const fault = partitionKey === inputKey ? undefined : faultOf(record);
    if (fault) throw fault;
    return record;
  };
  if (result instanceof Outputs) return result.list.filter(({ value }) => value !== undefined).map(route);
  return Object.keys(routes).length === 0 ? NOTHING : [route({ value: result })];
}

function describeMissingRoute(wanted: string, names: string[]): string {
  const sent = wanted === ONLY_ROUTE ? 'with no route' : `to the route "${wanted}"`;
  const isSingle = names[0] === ONLY_ROUTE;
  const known = names.length === 0 ? 'is not set' : isSingle ? 'is a single stream' : `names ${names.join(', ')}`;
  return `The handler sent a record ${sent}, but the consumer's "to" ${known}`;
}
