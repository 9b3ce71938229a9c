import { HoconError, type Place } from './tree';

const SPACE = /[^\S\n]+/y;
const COMMENT = /(?:#|\/\/)[^\n]*/y;
const UNQUOTED = /(?:[^\s$"{}[\]:=,+#`^?!@*&\\/]|\/(?!\/))+/y;
const QUOTED = /"(?:[^"\\\n]|\\.)*"/y;
/** Quotes past the closing three belong to the text. */
const TRIPLE_QUOTED = /"""[\s\S]*?"{3,}/y;

/** A place in a file's text, and the smallest pieces of HOCON. */
export class Scanner {
  readonly #text: string;
  #offset = 0;
  #line = 1;

  constructor(
    readonly file: string,
    text: string,
  ) {
    this.#text = text.replace(/\r\n?/g, '\n');
  }

  get place(): Place {
    return { file: this.file, line: this.#line };
  }

  /** The next character, or nothing at the end. */
  get next(): string {
    return this.#text.charAt(this.#offset);
  }

  /** `pattern` must be sticky. */
  peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#offset;
    return pattern.exec(this.#text)?.[0];
  }

  take(pattern: RegExp): string | undefined {
    const text = this.peek(pattern);
    if (text === undefined) return undefined;
    this.#offset += text.length;
    this.#line += text.split('\n').length - 1;
    return text;
  }

  space(): string {
    return this.take(SPACE) ?? '';
  }

  /** Skips white space and comments, and says whether a line ended among them. */
  skipBlank(): boolean {
    const line = this.#line;
    while (this.take(/\s+/y) ?? this.take(COMMENT));
    return this.#line > line;
  }

  unquoted(): string | undefined {
    return this.take(UNQUOTED);
  }

  quoted(): string | undefined {
    if (this.next !== '"') return undefined;
    if (this.peek(/"""/y)) return (this.take(TRIPLE_QUOTED) ?? this.fail('This """ is never closed.')).slice(3, -3);
    const text = this.take(QUOTED) ?? this.fail('A quote on this line is never closed.');
    try {
      return JSON.parse(text);
    } catch {
      return this.fail('Quoted text follows JSON: write a backslash as \\\\ and a tab as \\t.');
    }
  }

  /** A key such as `a."b.c".d`, as its parts. */
  path(): string[] {
    const parts: string[] = [];
    let part: string | undefined;
    const endPart = (): void => {
      parts.push(part ?? this.fail(`A key, or a part of one between dots, is missing before ${this.describeNext()}.`));
      part = undefined;
    };
    for (let space = ''; ; space = this.space()) {
      const quoted = this.quoted();
      const text = quoted ?? this.unquoted();
      if (text === undefined) break;
      for (const [index, piece] of (quoted === undefined ? (space + text).split('.') : [space + text]).entries()) {
        if (index > 0) endPart();
        if (piece !== '' || quoted !== undefined) part = (part ?? '') + piece;
      }
    }
    endPart();
    return parts;
  }

  describeNext(): string {
    if (this.next === '') return 'the end of the file';
    return this.next === '\n' ? 'the end of the line' : `'${this.next}'`;
  }

  fail(message: string, at = this.place): never {
    throw new HoconError(at, message);
  }
}
