import { Reject } from '../consumer/processor';

type Fields = Readonly<Record<string, unknown>>;

/** Gives the object that holds a field as it should be afterwards. */
export type Edit = (parent: Fields, name: string) => Fields;

/** Edits a copy, in every item of each list on the way. A field that is not there is left alone. */
export function editField(value: unknown, names: readonly string[], edit: Edit, depth = 0): unknown {
  if (Array.isArray(value)) return value.map((item) => editField(item, names, edit, depth));
  const name = names[depth] as string;
  if (!hasFields(value) || !Object.hasOwn(value, name)) return value;
  if (depth === names.length - 1) return edit(value, name);
  return { ...value, [name]: editField(value[name], names, edit, depth + 1) };
}

/** Gives `undefined` for a value that has no fields to choose from. */
export function keepFields(value: unknown, paths: readonly (readonly string[])[]): unknown {
  if (value === null) return null;
  if (Array.isArray(value)) return value.map((item) => keepFields(item, paths) ?? null);
  if (!hasFields(value)) return undefined;
  const kept = Object.entries(value).flatMap(([name, member]) => {
    const below = paths.filter(([first]) => first === name).map((path) => path.slice(1));
    if (below.length === 0) return [];
    const rest = below.some((path) => path.length === 0) ? member : keepFields(member, below);
    return rest === undefined ? [] : [[name, rest]];
  });
  return Object.fromEntries(kept);
}

/** Text that failed to parse would otherwise pass a mask untouched. */
export function requireFields(data: unknown, step: string): unknown {
  if (hasFields(data)) return data;
  throw new Reject(`${step} needs a JSON object, and this record is not one`);
}

/** As `editField` takes it. A `null` says that there is no value, so it stays. */
export function replaceWith(replace: (value: unknown) => unknown): Edit {
  return (parent, name) =>
    parent[name] === null || parent[name] === undefined ? parent : { ...parent, [name]: replace(parent[name]) };
}

function hasFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !ArrayBuffer.isView(value) && !(value instanceof Date);
}
