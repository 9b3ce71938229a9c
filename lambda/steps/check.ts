import { summarize } from '../dead-letters/dead-letter';
import type { Configured, StageDefinition } from './definition';
import { isReference } from './secrets';
import type { Setting, SettingType } from './settings';

/** One mistake in a stage's config. */
export interface ConfigIssue {
  readonly stage: string;
  readonly group: string;
  readonly setting: string;
  readonly label?: string;
  /** One of Tailrace's, or one from the stage's `errors`. */
  readonly code: string;
  readonly message: string;
  /** `{}` stands for a value that is not to be shown. */
  readonly value: unknown;
}

export interface Checked {
  /** Upgraded, and with its defaults. */
  readonly config: Record<string, unknown>;
  readonly issues: readonly ConfigIssue[];
}

/** Whether a value stands for one that only a deployment knows. */
export type IsPending = (value: unknown) => boolean;

type Fault = readonly [code: string, message: string];

const TYPES: Record<SettingType, readonly [fits: (value: unknown) => boolean, wanted: string]> = {
  string: [(value) => typeof value === 'string', 'a string'],
  number: [(value) => Number.isFinite(value), 'a number'],
  boolean: [(value) => typeof value === 'boolean', 'true or false'],
  list: [(value) => Array.isArray(value) && value.every((item) => typeof item === 'string'), 'a list of strings'],
  object: [(value) => typeof value === 'object' && value !== null && !Array.isArray(value), 'an object'],
  function: [(value) => typeof value === 'function', 'a function'],
  secret: [isReference, '{ secretName }, { secretArn } or { parameterName }, and never the secret itself'],
};

/** Finds every issue at once. It runs the stage's `upgrade` and `check`, and nothing else of it. */
export function checkConfig({ definition, config: given }: Configured, isPending: IsPending = () => false): Checked {
  const { name: stage, settings = {}, errors = {} } = definition;
  const issues: ConfigIssue[] = [];
  const add = (setting: string, value: unknown, [code, message]: Fault): void => {
    const { group = 'General', label, type } = settings[setting] ?? {};
    // An unknown setting may be a secret's, misspelt.
    const isShown = value === undefined || setting === 'version' || (type && type !== 'secret');
    const shown = isShown && typeof value !== 'function' && typeof value !== 'bigint' ? value : {};
    issues.push({ stage, group, setting, label, code, message, value: shown });
  };

  let config: Record<string, unknown>;
  try {
    config = upgraded(definition, given);
  } catch (error) {
    add('version', given.version, ['BAD_VERSION', summarize(error).message]);
    return { config: {}, issues };
  }
  const names = Object.keys(settings);
  for (const name of Object.keys(config).filter((name) => !names.includes(name))) {
    add(name, config[name], ['UNKNOWN_SETTING', `The stage has ${names.join(', ') || 'no settings'}.`]);
  }
  for (const [name, setting] of Object.entries(settings)) {
    config[name] ??= setting.default;
    const fault = isPending(config[name]) ? undefined : faultIn(config[name], setting);
    if (fault) add(name, config[name], fault);
  }

  const unsure = new Set([...issues.map(({ setting }) => setting), ...names.filter((name) => isPending(config[name]))]);
  try {
    for (const { setting, code } of definition.check?.(config as never) ?? []) {
      if (!unsure.has(setting)) add(setting, config[setting], [code, errors[code] ?? 'The stage does not say why.']);
    }
  } catch (error) {
    // A check may count on the types that it has declared.
    if (unsure.size === 0) add('check', {}, ['CHECK_FAILED', `It threw: ${summarize(error).message}`]);
  }
  return { config, issues };
}

/** Such as `webhook.url (Connection: URL)`. */
export function placeOf({ stage, setting, group, label }: ConfigIssue): string {
  return `${stage}.${setting} (${label ? `${group}: ${label}` : group})`;
}

function upgraded(definition: StageDefinition, given: Configured['config']): Record<string, unknown> {
  const current = definition.version ?? 1;
  if (definition.settings?.version) throw new Error('No setting can be named "version": the stage must rename it.');
  let { version = current, ...config } = given;
  if (typeof version !== 'number' || !Number.isInteger(version) || version < 1 || version > current) {
    throw new Error(`The installed stage knows the versions up to ${current}.`);
  }
  for (let from = version; from < current; from++) {
    if (!definition.upgrade) throw new Error(`The stage has no upgrade, so write the config for version ${current}.`);
    config = { ...definition.upgrade(config, from) };
  }
  return config;
}

function faultIn(value: unknown, { type, required, choices, min, max }: Setting): Fault | undefined {
  const [fits, wanted] = TYPES[type];
  if (required && (value === undefined || value === '')) return ['REQUIRED', `Give ${wanted}.`];
  if (value === undefined) return undefined;
  if (!fits(value)) return ['WRONG_TYPE', `Give ${wanted}.`];
  if (choices && !choices.includes(value as string)) return ['UNKNOWN_CHOICE', `Give one of ${choices.join(', ')}.`];
  if (min !== undefined && (value as number) < min) return ['OUT_OF_RANGE', `Give ${min} or more.`];
  if (max !== undefined && (value as number) > max) return ['OUT_OF_RANGE', `Give ${max} or less.`];
  return undefined;
}
