import type { ClientKind } from './check-options';
import type { ClientOptions } from './options';

/** The environment variable in which a stream's construct leaves a client's options, as JSON. */
export function settingsVariable(kind: ClientKind, streamId: string): string {
  const id = streamId.replace(/[^A-Za-z\d]/gu, (character) => `_${character.codePointAt(0)?.toString(16)}_`);
  return `TAILRACE_${kind === 'Producer' ? 'PRODUCER' : 'READER'}_${id}`;
}

/** The user's options over those from the construct. Naming a stream outright leaves the construct out of it. */
export function withSettings<Options extends ClientOptions>(
  kind: ClientKind,
  options: Options,
): Options & { readonly streamName: string } {
  if (options.streamName !== undefined) {
    if (options.streamId !== undefined) throw new TypeError(`${kind} takes streamName or streamId, not both`);
    return { ...options, streamName: options.streamName };
  }
  const connected: (Options & { streamName: string })[] = Object.entries(process.env)
    .filter(([name]) => name.startsWith(settingsVariable(kind, '')))
    .map(([, json]) => JSON.parse(json as string));
  const [settings, ...others] = connected.filter(({ streamId }) => streamId === (options.streamId ?? streamId));
  if (!settings || others.length > 0) {
    const method = kind === 'Producer' ? 'connectProducer' : 'connectReader';
    throw new TypeError(
      connected.length === 0
        ? `${kind} needs a streamName, or a function that was passed to the stream's ${method}`
        : `${kind} needs a streamId that is one of: ${connected.map(({ streamId }) => streamId).join(', ')}`,
    );
  }
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  return {
    ...settings,
    ...given,
    s3: { ...settings.s3, ...options.s3 },
    dynamoDb: { ...settings.dynamoDb, ...options.dynamoDb },
  };
}
