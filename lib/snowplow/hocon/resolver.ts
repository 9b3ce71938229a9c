import { MAX_NESTING } from './parser';
import {
  type Broken,
  type Expression,
  type Field,
  type Finding,
  HoconError,
  type Place,
  type Scalar,
  type Space,
  type Substitution,
  textAt,
  type Value,
} from './tree';

/** Values visited and characters joined. A real config needs a few thousand. */
const MAX_WORK = 1_000_000;
const MAX_CHAIN = 500;

export type Environment = Readonly<Record<string, string | undefined>>;

/** A key's definitions, earliest first. When objects merge, their slots for a key become those of a new slot. */
interface Slot {
  readonly kind: 'slot';
  readonly definitions: (Expression | Slot)[];
  /** The definition being worked out. A substitution that leads back here sees only the earlier ones. */
  current?: number;
}

interface LazyObject {
  readonly kind: 'object';
  readonly at: Place;
  readonly slots: ReadonlyMap<string, Slot>;
  /** It replaced something that was no object, so what came before that must not be merged in. */
  readonly hidesEarlier?: boolean;
}

/** A value whose members are not worked out yet, so that one of them can refer to another. */
type Lazy = Scalar | Broken | LazyObject | (Expression & { kind: 'list' });

export class Resolver {
  readonly #known = new Map<Expression | Slot, Lazy | undefined>();
  readonly #root: LazyObject;
  #work = 0;
  #chain = 0;

  constructor(
    at: Place,
    fields: readonly Field[],
    private readonly environment: Environment,
    private readonly problems: Finding[],
  ) {
    this.#root = this.#objectOf(at, fields);
  }

  resolve(): Value {
    return this.#complete(this.#root, 0);
  }

  #complete(value: Lazy, depth: number): Value {
    const { at } = value;
    this.#spend(at, 1);
    if (depth > MAX_NESTING) {
      throw new HoconError(at, `A value contains itself, or substitutions nest it more than ${MAX_NESTING} deep.`);
    }
    const present = (member: Expression | Slot): Value[] => {
      const lazy = this.#evaluate(member, at);
      return lazy ? [this.#complete(lazy, depth + 1)] : [];
    };
    if (value.kind === 'list') return { kind: 'list', at, items: value.items.flatMap(present) };
    if (value.kind !== 'object') return value;
    const members = [...value.slots].flatMap(([key, slot]) => present(slot).map((member) => [key, member] as const));
    return { kind: 'object', at, members: new Map(members) };
  }

  /** `undefined` stands for an optional substitution that found nothing. */
  #evaluate(node: Expression | Slot, from: Place): Lazy | undefined {
    const at = node.kind === 'slot' ? from : node.at;
    this.#spend(at, 1);
    if (this.#known.has(node)) return this.#known.get(node);
    if (++this.#chain > MAX_CHAIN) throw new HoconError(at, 'Too many substitutions depend on one another in a row.');
    const value = this.#compute(node, at);
    this.#chain--;
    if (node.kind !== 'slot' || node.current === undefined) this.#known.set(node, value);
    return value;
  }

  #compute(node: Expression | Slot, at: Place): Lazy | undefined {
    switch (node.kind) {
      case 'slot':
        return this.#latest(node, at);
      case 'object':
        return this.#objectOf(at, node.fields);
      case 'substitution':
        return this.#substitute(node);
      case 'concatenation':
        return this.#concatenate(at, node.parts);
      default:
        return node;
    }
  }

  #latest(slot: Slot, at: Place): Lazy | undefined {
    const { definitions, current } = slot;
    let index = current ?? definitions.length;
    // An inner slot that is being worked out may have earlier definitions of its own.
    if (definitions[index]?.kind !== 'slot') index--;
    const objects: LazyObject[] = [];
    let replaced: Lazy | undefined;
    for (; index >= 0 && !replaced && !objects.at(-1)?.hidesEarlier; index--) {
      slot.current = index;
      const value = this.#evaluate(definitions[index] as Expression | Slot, at);
      if (value?.kind === 'object') objects.push(value);
      else replaced = value;
    }
    slot.current = current;
    if (objects.length === 0) return replaced;
    const hidesEarlier = replaced !== undefined || objects.at(-1)?.hidesEarlier;
    return { ...this.#merge(objects.reverse()), hidesEarlier };
  }

  #substitute({ at, path, base, isOptional }: Substitution): Lazy | undefined {
    let isCircular = false;
    const find = (keys: readonly string[]): Lazy | undefined =>
      keys.reduce<Lazy | undefined>((parent, key) => {
        if (parent?.kind !== 'object') return parent?.kind === 'broken' ? parent : undefined;
        const slot = parent.slots.get(key);
        isCircular ||= slot?.current !== undefined;
        return slot && this.#evaluate(slot, at);
      }, this.#root);
    const found = find([...base, ...path]) ?? find(path);
    if (found) return { ...found, at };
    const name = path.join('.');
    const variable = !isCircular && Object.hasOwn(this.environment, name) ? this.environment[name] : undefined;
    if (variable !== undefined) return textAt(at, variable);
    if (isOptional) return undefined;
    const fault = isCircular ? 'depends on itself' : 'is set neither in the config nor in the environment';
    return this.#reject(at, `\${${name}} ${fault}.`);
  }

  #concatenate(at: Place, parts: readonly (Expression | Space)[]): Lazy | undefined {
    const pieces = parts.flatMap((part): Lazy | Space | [] =>
      part.kind === 'space' ? part : (this.#evaluate(part, at) ?? []),
    );
    if (pieces.length === 0) return undefined;
    if (pieces.some(({ kind }) => kind === 'broken')) return { kind: 'broken', at };
    if (pieces.every((piece) => 'text' in piece)) {
      if (pieces.length === 1 && pieces[0]?.kind === 'scalar') return pieces[0];
      for (const { text } of pieces) this.#spend(at, text.length);
      return textAt(at, pieces.map(({ text }) => text).join(''));
    }
    const values = pieces.filter((piece) => piece.kind !== 'space');
    if (values.every((value) => value.kind === 'object')) return this.#merge(values);
    if (values.every((value) => value.kind === 'list')) {
      for (const { items } of values) this.#spend(at, items.length);
      return { kind: 'list', at, items: values.flatMap(({ items }) => items) };
    }
    return this.#reject(at, 'Text, lists and objects cannot be joined to one another. Are quotes or a comma missing?');
  }

  #merge(objects: readonly LazyObject[]): LazyObject {
    const [first] = objects as [LazyObject];
    if (objects.length === 1) return first;
    const { at } = first;
    for (const { slots } of objects) this.#spend(at, slots.size);
    return this.#objectOf(
      at,
      objects.flatMap(({ slots }) => [...slots]),
    );
  }

  #objectOf(at: Place, fields: readonly (readonly [string, Expression | Slot])[]): LazyObject {
    const slots = new Map<string, Slot>();
    for (const [key, definition] of fields) {
      const slot = slots.get(key) ?? { kind: 'slot', definitions: [] };
      slot.definitions.push(definition);
      slots.set(key, slot);
    }
    return { kind: 'object', at, slots };
  }

  #reject(at: Place, message: string): Broken {
    this.problems.push({ at, message });
    return { kind: 'broken', at };
  }

  #spend(at: Place, work: number): void {
    this.#work += work;
    if (this.#work > MAX_WORK) throw new HoconError(at, 'Substitutions make the config too large.');
  }
}
