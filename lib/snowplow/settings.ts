import { inspect } from 'node:util';
import { closest, distance } from 'fastest-levenshtein';
import type { Finding, ObjectValue, Place, Value } from './hocon';

const FLAGS = { true: true, yes: true, on: true, false: false, no: false, off: false };
const LONGEST_QUOTE = 100;

/** Reads a config's keys by type. A bad value is noted with its line and read as missing, so that all are found. */
export class Settings {
  readonly problems: Finding[] = [];
  readonly warnings: Finding[] = [];
  /** Every key that has been asked for. */
  readonly #known = new Set<string>();

  constructor(private readonly root: ObjectValue) {}

  /** Whether the key is there, even with a bad value. `null` counts as missing. */
  has(key: string): boolean {
    const { value, isExact } = this.#find(key);
    return isExact && !(value.kind === 'scalar' && value.value === null);
  }

  keysOf(key: string): string[] {
    const { value, isExact } = this.#find(key);
    return isExact && value.kind === 'object' ? [...value.members.keys()] : [];
  }

  /** Notes those of the keys that are missing. */
  require(...keys: string[]): void {
    for (const key of keys.filter((name) => !this.has(name))) {
      const { value, isExact } = this.#find(key);
      // A parent that is no object has a problem of its own.
      if (isExact || value.kind === 'object' || (value.kind === 'scalar' && value.value === null)) {
        this.problems.push({ at: value.at, message: `${key} is missing.` });
      }
    }
  }

  text(key: string): string | undefined {
    const value = this.#take(key);
    return value && this.#textOf(key, value);
  }

  /** `parse` gives `undefined` for text that it refuses. */
  parsed<Result>(key: string, fix: string, parse: (text: string) => Result | undefined): Result | undefined {
    const text = this.text(key);
    if (text === undefined) return undefined;
    const result = parse(text.trim());
    if (result === undefined) this.reject(key, fix);
    return result;
  }

  matching(key: string, pattern: RegExp, fix: string): string | undefined {
    return this.parsed(key, fix, (text) => pattern.exec(text)?.[0]);
  }

  choice<Result>(key: string, choices: Readonly<Record<string, Result>>, fix?: string): Result | undefined {
    return this.parsed(
      key,
      fix ?? `Give ${Object.keys(choices).join(' or ')}.`,
      (text) => Object.entries(choices).find(([name]) => name.toLowerCase() === text.toLowerCase())?.[1],
    );
  }

  flag(key: string): boolean | undefined {
    return this.choice(key, FLAGS, 'Give true or false.');
  }

  integer(key: string, unit: string, [min, max]: readonly [number, number]): number | undefined {
    const range = max === Infinity ? `${min} or more` : `from ${min} to ${max}`;
    return this.parsed(key, `Give ${unit} as a plain whole number, ${range}.`, (text) => {
      const number = /^\d[\d.e+]*$/i.test(text) ? Number(text) : Number.NaN;
      return Number.isSafeInteger(number) && number >= min && number <= max ? number : undefined;
    });
  }

  /** An object whose keys are the user's own. */
  textMap(key: string): Record<string, string> | undefined {
    const value = this.#take(key);
    if (!value) return undefined;
    if (value.kind !== 'object') return this.reject(key, 'Give an object, such as { team = data }.');
    return Object.fromEntries(
      [...value.members].flatMap(([name, member]) => {
        const text = this.#textOf(`${key}.${name}`, member);
        return text === undefined ? [] : [[name, text]];
      }),
    );
  }

  reject(key: string, fix: string): undefined {
    this.problems.push(this.#describe(key, fix));
  }

  warn(key: string, explanation: string): undefined {
    this.#known.add(key);
    this.warnings.push(this.#describe(key, explanation));
  }

  /** Call it last. A near miss is a problem, and any other stray key a warning, since the old loader ignores them. */
  checkUnread(references: readonly (readonly string[])[]): void {
    const known = [...this.#known].flatMap((key) => prefixesOf(key.split('.')));
    const variables = new Set(references.flatMap(prefixesOf));
    const visit = (path: readonly string[], value: Value): void => {
      const key = keyOf(path);
      if (this.#known.has(key) || value.kind === 'broken') return;
      if (path.length > 0 && !known.includes(key)) {
        if (!variables.has(key)) this.#noteStray(path, value.at, known);
      } else if (value.kind === 'object') {
        for (const [name, member] of value.members) visit([...path, name], member);
      } else if (this.has(key)) {
        this.reject(key, 'Give an object in braces.');
      }
    };
    visit([], this.root);
  }

  #noteStray(path: readonly string[], at: Place, known: readonly string[]): void {
    const key = keyOf(path).slice(0, LONGEST_QUOTE);
    const name = simplified(path.at(-1) as string).slice(0, LONGEST_QUOTE);
    const parent = keyOf(path.slice(0, -1));
    const gap = (candidate: string): number => distance(name, simplified(candidate.split('.').at(-1) as string));
    const siblings = known.filter((candidate) => candidate.split('.').slice(0, -1).join('.') === parent);
    const sibling = siblings.reduce((best, candidate) => (gap(candidate) < gap(best) ? candidate : best));
    // The right name at the wrong level, or a whole path in one pair of quotes.
    const misplaced = known.filter((other) => gap(other) === 0 || simplified(other) === simplified(key));
    const isMisspelt = gap(sibling) <= Math.max(2, name.length / 3) && gap(sibling) < name.length - 1;
    if (isMisspelt || misplaced.length > 0) {
      const meant = isMisspelt ? sibling : closest(key, misplaced);
      this.problems.push({ at, message: `${key} is not a setting. Did you mean ${meant}?` });
    } else {
      this.warnings.push({ at, message: `${key} is not a setting, and is ignored. The nearest is ${sibling}.` });
    }
  }

  #take(key: string): Value | undefined {
    this.#known.add(key);
    const { value } = this.#find(key);
    return this.has(key) && value.kind !== 'broken' ? value : undefined;
  }

  #textOf(key: string, value: Value): string | undefined {
    const fail = (fault: string): undefined => void this.problems.push({ at: value.at, message: `${key} ${fault}` });
    if (value.kind === 'broken') return undefined;
    if (value.kind !== 'scalar') return fail(`is ${show(value)}. Give a single value, in quotes if it has brackets.`);
    if (value.text.includes('\uFFFD')) return fail('holds bytes that are not UTF-8. Save the file as UTF-8.');
    return value.value === null ? undefined : value.text;
  }

  /** The key's value, or else that of its nearest parent. */
  #find(key: string): { value: Value; isExact: boolean } {
    let value: Value = this.root;
    for (const name of key.split('.')) {
      const member: Value | undefined = value.kind === 'object' ? value.members.get(name) : undefined;
      if (!member) return { value, isExact: false };
      value = member;
    }
    return { value, isExact: true };
  }

  #describe(key: string, explanation: string): Finding {
    const { value } = this.#find(key);
    return { at: value.at, message: `${key} is ${show(value)}. ${explanation}` };
  }
}

function show(value: Value): string {
  if (value.kind !== 'scalar') return value.kind === 'list' ? 'a list' : 'an object';
  // An address can hold a key.
  if (/@|^\w+:\/\/.*\?/.test(value.text)) return 'set';
  return inspect(value.value, { maxStringLength: LONGEST_QUOTE, breakLength: Infinity });
}

function keyOf(path: readonly string[]): string {
  return path.map((name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name))).join('.');
}

function prefixesOf(path: readonly string[]): string[] {
  return path.map((_, index) => keyOf(path.slice(0, index + 1)));
}

function simplified(name: string): string {
  return name.toLowerCase().replace(/[-_\s"]/g, '');
}
