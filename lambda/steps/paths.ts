type Leaf = Date | Uint8Array | string | number | bigint | boolean | null | undefined;
type First<P> = P extends `${infer Name}.${string}` ? Name : never;
type Below<P, Name> = P extends `${Name & string}.${infer Rest}` ? Rest : never;

/** The dotted paths to the fields of `T`. A path goes through a list into each of its items. */
export type Path<T, Depth extends unknown[] = []> = unknown extends T
  ? string
  : Depth['length'] extends 6
    ? string
    : T extends Leaf
      ? never
      : T extends readonly (infer Item)[]
        ? Path<Item, [...Depth, 0]>
        : { [Name in keyof T & string]: Name | `${Name}.${Path<T[Name], [...Depth, 0]>}` }[keyof T & string];

export type Kept<T, P> = unknown extends T
  ? T
  : T extends Leaf
    ? never
    : T extends readonly (infer Item)[]
      ? Kept<Item, P>[]
      : { [Name in keyof T as Name extends P | First<P> ? Name : never]: KeptField<T[Name], P, Name> };

type KeptField<T, P, Name> = Name extends P ? T : Kept<T, Below<P, Name>> | Extract<T, null | undefined>;

export type Dropped<T, P> = unknown extends T
  ? T
  : [P] extends [never]
    ? T
    : T extends Leaf
      ? T
      : T extends readonly (infer Item)[]
        ? Dropped<Item, P>[]
        : { [Name in keyof T as Name extends P ? never : Name]: Dropped<T[Name], Below<P, Name>> };

export type Renamed<T, P, To extends string> = unknown extends T
  ? T
  : [P] extends [never]
    ? T
    : T extends Leaf
      ? T
      : T extends readonly (infer Item)[]
        ? Renamed<Item, P, To>[]
        : { [Name in keyof T as Name extends P ? To : Name]: Renamed<T[Name], Below<P, Name>, To> };

export type Replaced<T, P, Value> = unknown extends T
  ? T
  : [P] extends [never]
    ? T
    : T extends Leaf
      ? T
      : T extends readonly (infer Item)[]
        ? Replaced<Item, P, Value>[]
        : {
            [Name in keyof T]: Name extends P
              ? Value | Extract<T[Name], null | undefined>
              : Replaced<T[Name], Below<P, Name>, Value>;
          };
