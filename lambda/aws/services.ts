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
  const method =
    (name: string | symbol) =>
    async (...parameters: unknown[]): Promise<unknown> => {
      loading ??= load();
      const service = await loading;
      return Reflect.apply(Reflect.get(service, name) as () => unknown, service, parameters);
    };
  // Without the exception, `await` would take the stand-in for a promise.
  return new Proxy({} as Service, { get: (_, name) => (name === 'then' ? undefined : method(name)) });
}
