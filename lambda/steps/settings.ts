import type { SecretReference } from './secrets';

interface SettingValues<Secret> {
  string: string;
  number: number;
  boolean: boolean;
  /** Of strings. */
  list: readonly string[];
  object: Readonly<Record<string, unknown>>;
  function: (...parameters: never[]) => unknown;
  secret: Secret;
}

export type SettingType = keyof SettingValues<unknown>;

/** One setting of a stage. */
export type Setting = {
  [Type in SettingType]: {
    readonly type: Type;
    /** @default - none: messages use the setting's name alone */
    readonly label?: string;
    /** @default 'General' */
    readonly group?: string;
    /** @default false */
    readonly required?: boolean;
    /** @default - none */
    readonly default?: SettingValues<SecretReference>[Type];
    /** @default - any string */
    readonly choices?: Type extends 'string' ? readonly string[] : never;
    /** @default - no limit */
    readonly min?: Type extends 'number' ? number : never;
    /** @default - no limit */
    readonly max?: Type extends 'number' ? number : never;
  };
}[SettingType];

export type Settings = Readonly<Record<string, Setting>>;

type ValueOf<One extends Setting, Secret> = One extends { choices: readonly (infer Choice)[] }
  ? Choice
  : SettingValues<Secret>[One['type']];

type Values<All extends Settings, Present, Secret> = {
  readonly [Name in keyof All as All[Name] extends Present ? Name : never]: ValueOf<All[Name], Secret>;
} & {
  readonly [Name in keyof All as All[Name] extends Present ? never : Name]?: ValueOf<All[Name], Secret>;
};

/** What the user of a stage writes. */
export type ConfigInput<All extends Settings> = Values<All, { required: true }, SecretReference>;

/** What the stage gets: defaults are filled in, and secrets are read. */
export type Config<All extends Settings, Secret = string> = Values<
  All,
  { required: true } | { default: unknown },
  Secret
>;
