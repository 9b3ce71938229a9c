export interface Place {
  readonly file: string;
  readonly line: number;
}

export interface Finding {
  readonly at: Place;
  readonly message: string;
}

/** A mistake that leaves the rest of the file unreadable. */
export class HoconError extends Error implements Finding {
  constructor(
    readonly at: Place,
    message: string,
  ) {
    super(message);
  }
}

export interface Scalar {
  readonly kind: 'scalar';
  readonly at: Place;
  readonly value: string | number | boolean | null;
  /** As typed, so that `007` keeps its zeros where text is wanted. */
  readonly text: string;
}

/** Stands where a mistake has been reported already. */
export interface Broken {
  readonly kind: 'broken';
  readonly at: Place;
}

export interface Substitution {
  readonly kind: 'substitution';
  readonly at: Place;
  readonly path: readonly string[];
  readonly isOptional: boolean;
  /** Where its file was included. The path is tried from there first. */
  readonly base: readonly string[];
}

export interface Space {
  readonly kind: 'space';
  readonly text: string;
}

export type Field = readonly [key: string, definition: Expression];

/** What a file says, before merging and substitution. */
export type Expression =
  | Scalar
  | Broken
  | Substitution
  | { readonly kind: 'list'; readonly at: Place; readonly items: readonly Expression[] }
  | { readonly kind: 'object'; readonly at: Place; readonly fields: readonly Field[] }
  | { readonly kind: 'concatenation'; readonly at: Place; readonly parts: readonly (Expression | Space)[] };

export interface ObjectValue {
  readonly kind: 'object';
  readonly at: Place;
  readonly members: ReadonlyMap<string, Value>;
}

/** What a file means. */
export type Value =
  Scalar | Broken | ObjectValue | { readonly kind: 'list'; readonly at: Place; readonly items: readonly Value[] };

export function textAt(at: Place, text: string): Scalar {
  return { kind: 'scalar', at, value: text, text };
}
