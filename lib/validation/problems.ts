import { inspect } from 'node:util';
import { Duration, Size, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

export interface Problem {
  /** Listed in docs/errors.md. */
  readonly code: string;
  readonly setting: string;
  readonly value: unknown;
  /** One or two sentences: what is wrong, and what to do. */
  readonly fix: string;
}

/** Fails synthesis later, together with every other problem. The caller carries on with a harmless value. */
export function report(scope: IConstruct, problem: Problem): void {
  scope.node.addValidation({ validate: () => [describeProblem(problem)] });
}

export function describeProblem({ code, setting, value, fix }: Problem): string {
  return `${code}: ${setting} is ${show(value)}. ${fix}`;
}

/** Gives the value back if it is a whole number in the range or a token. Otherwise reports it and gives `undefined`. */
export function checkRange(
  scope: IConstruct,
  setting: string,
  value: number | undefined,
  [min, max]: readonly [number, number],
): number | undefined {
  if (value === undefined || Token.isUnresolved(value)) return value;
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  report(scope, { code: 'OUT_OF_RANGE', setting, value, fix: `Give a whole number from ${min} to ${max}.` });
  return undefined;
}

/** As `checkRange`. `unit` is the smallest step that AWS takes for this setting. */
export function checkDuration(
  scope: IConstruct,
  setting: string,
  value: Duration | undefined,
  [min, max]: readonly [Duration, Duration],
  unit = Duration.seconds(1),
): Duration | undefined {
  if (value === undefined || (value instanceof Duration && value.isUnresolved())) return value;
  const length = value instanceof Duration ? value.toMilliseconds() : Number.NaN;
  if (length >= min.toMilliseconds() && length <= max.toMilliseconds() && length % unit.toMilliseconds() === 0)
    return value;
  const fix = `Give a Duration from ${show(min)} to ${show(max)}, in steps of ${show(unit)}.`;
  report(scope, { code: 'OUT_OF_RANGE', setting, value, fix });
  return undefined;
}

/** As `checkRange`, and gives bytes. */
export function checkSize(
  scope: IConstruct,
  setting: string,
  value: Size | undefined,
  [min, max]: readonly [Size, Size],
): number | undefined {
  if (value === undefined) return undefined;
  const bytes = value instanceof Size ? value.toBytes() : Number.NaN;
  if (Token.isUnresolved(bytes) || (bytes >= min.toBytes() && bytes <= max.toBytes())) return bytes;
  report(scope, { code: 'OUT_OF_RANGE', setting, value, fix: `Give a Size from ${show(min)} to ${show(max)}.` });
  return undefined;
}

/** As `checkRange`, for one of a few words. */
export function checkChoice<Choice extends string>(
  scope: IConstruct,
  setting: string,
  value: Choice | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  if (value === undefined || choices.includes(value)) return value;
  report(scope, { code: 'UNKNOWN_CHOICE', setting, value, fix: `Give one of ${choices.map(show).join(', ')}.` });
  return undefined;
}

/** Reports each of the named props that is set, though `reason` leaves it without effect. */
export function checkUnused<Props extends object>(
  scope: IConstruct,
  props: Props,
  settings: readonly (keyof Props & string)[],
  reason: string,
): void {
  for (const setting of settings.filter((name) => props[name] !== undefined)) {
    report(scope, { code: 'NO_EFFECT', setting, value: props[setting], fix: `It has no effect ${reason}: remove it.` });
  }
}

function show(value: unknown): string {
  if (value === undefined) return 'missing';
  if (value instanceof Duration) return value.toHumanString();
  if (value instanceof Size) return `${value.toBytes()} bytes`;
  if (typeof value !== 'object' || value === null) return inspect(value, { breakLength: Infinity });
  // Objects can hold secrets, as `environment` does.
  return (value as Partial<IConstruct>).node?.path ?? (Array.isArray(value) ? `a list of ${value.length}` : 'set');
}
