import { type Clock, systemClock } from './clock';
import type { Connection } from './connection';
import type { Objects } from './objects';
import type { StateStore } from './state';
import type { Streams } from './streams';

/** What logic needs from the world. Tests pass their own. */
export interface Services {
  readonly streams: Streams;
  readonly objects: Objects;
  readonly clock: Clock;
}

export function awsServices(connections: { kinesis?: Connection; s3?: Connection } = {}): Services {
  return {
    streams: onFirstCall(async () => (await import('./kinesis')).kinesisStreams(connections.kinesis ?? {})),
    objects: onFirstCall(async () => (await import('./s3')).s3Objects(connections.s3 ?? {})),
    clock: systemClock,
  };
}

export function awsState(table: string, owner: string, connection: Connection = {}): StateStore {
  return onFirstCall(async () => (await import('./dynamodb')).dynamoDbState(connection, table, owner));
}

/** Stands in for an object of async methods, so that a cold start loads only the SDK clients that it calls. */
export function onFirstCall<Service extends object>(load: () => Promise<Service>): Service {
  let loading: Promise<Service> | undefined;
  return standIn(async (callOn) => {
    loading ??= load();
    return callOn(await loading);
  });
}

/** An object whose every method goes through `handle`, which passes the call on to a real object with `callOn`. */
export function standIn<Service extends object>(
  handle: (callOn: (target: Service) => unknown) => Promise<unknown>,
): Service {
  const method =
    (name: string | symbol) =>
    (...parameters: unknown[]): Promise<unknown> =>
      handle((target) => Reflect.apply(Reflect.get(target, name) as () => unknown, target, parameters));
  // Without the exception, `await` would take the stand-in for a promise.
  return new Proxy({} as Service, { get: (_, name) => (name === 'then' ? undefined : method(name)) });
}
