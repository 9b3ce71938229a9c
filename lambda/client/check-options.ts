import type { ClientOptions } from './options';
import { flag, isObject, oneOf, problemsWith, type Rules, refused, rule, text, textList, wholeNumber } from './rules';

export type ClientKind = 'Producer' | 'StreamReader';

/** lifion-kinesis has one class for both jobs, so its users pass these to a producer too. */
const READING_OPTIONS = [
  'consumerGroup',
  'initialPositionInStream',
  'leaseAcquisitionInterval',
  'limit',
  'noRecordsPollDelay',
  'pollDelay',
  'shardIds',
  'shouldDeaggregate',
  'shouldParseJson',
  'useAutoCheckpoints',
  'useAutoShardAssignment',
  'useEnhancedFanOut',
  'usePausedPolling',
];

/** Throws one error that lists every problem. */
export function checkOptions(kind: ClientKind, options: ClientOptions, ownRules: Rules, more: string[] = []): void {
  const problems = [...problemsWith(options, { ...sharedRules(), ...ownRules }), ...withoutEffect(options), ...more];
  if (problems.length > 0) throw new TypeError(`${kind} cannot take these options:\n- ${problems.join('\n- ')}`);
}

function sharedRules(): Rules {
  const inCredentials = refused('put it in credentials');
  const fixedRetries = refused('retries are built in, and AWS_MAX_ATTEMPTS sets those of each request');
  const oneConsumer = refused('a consumerGroup shares one fan-out consumer, and a reader without one removes its own');
  const connection: Rules = {
    region: text,
    endpoint: rule('a URL that starts with http:// or https://', (url) => /^https?:\/\//.test(String(url))),
    credentials: (value) => (isObject(value) || typeof value === 'function' ? undefined : 'must be keys or a provider'),
    accessKeyId: inCredentials,
    secretAccessKey: inCredentials,
    sessionToken: inCredentials,
    maxRetries: fixedRetries,
    retryOptions: fixedRetries,
    httpOptions: refused('connections are kept alive, with timeouts built in'),
    s3ForcePathStyle: refused('an endpoint turns path style on'),
  };
  const tags = rule('an object of strings', (value) => {
    return isObject(value) && Object.values(value).every((tag) => typeof tag === 'string');
  });
  return {
    ...Object.fromEntries(READING_OPTIONS.map((name) => [name, refused('give it to a StreamReader')])),
    ...connection,
    streamName: text,
    streamId: text,
    compression: oneOf('LZ-UTF8'),
    useS3ForLargeItems: flag,
    s3: {
      ...connection,
      bucketName: text,
      prefix: rule('a string', (value) => typeof value === 'string'),
      largeItemThreshold: rule(
        'KiB, from 0 to 10240',
        (size) => typeof size === 'number' && size >= 0 && size <= 10_240,
      ),
      nonS3Keys: textList,
      tags,
    },
    dynamoDb: {
      ...connection,
      tableName: text,
      tags,
      provisionedThroughput: refused('create the table yourself, and name it in dynamoDb.tableName'),
    },
    logger: rule('an object with debug, warn and error methods', isObject),
    statsInterval: wholeNumber(1),
    supressThroughputWarnings: flag,
    createStreamIfNeeded: flag,
    shardCount: wholeNumber(1, 100_000),
    encryption: rule("{ type: 'KMS', keyId }", (value) => {
      const { type, keyId } = Object(value);
      return type === 'KMS' && typeof keyId === 'string';
    }),
    tags,
    leaseAcquisitionRecoveryInterval: refused('leaseAcquisitionInterval also paces the attempts after a failure'),
    maxEnhancedConsumers: oneConsumer,
    enhancedConsumerIdleTimeout: oneConsumer,
  };
}

function withoutEffect(options: ClientOptions): string[] {
  const { shardCount, encryption, tags, s3, dynamoDb } = options;
  const { bucketName, prefix, largeItemThreshold, nonS3Keys } = s3 ?? {};
  const forCreating = { shardCount, encryption, tags, 's3.tags': s3?.tags, 'dynamoDb.tags': dynamoDb?.tags };
  const forLargeItems = { bucketName, prefix, largeItemThreshold, nonS3Keys, tags: s3?.tags };
  return [
    ...(options.createStreamIfNeeded ? [] : needing('createStreamIfNeeded: true', forCreating)),
    // An explicit false is a switch that the user may turn on again.
    ...(options.useS3ForLargeItems === undefined ? needing('useS3ForLargeItems: true', forLargeItems, 's3.') : []),
  ];
}

/** A problem for each of the options that is set. */
export function needing(missing: string, options: Record<string, unknown>, path = ''): string[] {
  return Object.keys(options)
    .filter((name) => options[name] !== undefined)
    .map((name) => `${path}${name} has no effect without ${missing}`);
}
