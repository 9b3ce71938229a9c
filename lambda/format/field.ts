/** Reads a dotted path such as `user.id` or `items.0.sku`. Gives `undefined` where the data has no such member. */
export function fieldReader(path: string): (data: unknown) => unknown {
  const names = path.split('.');
  return (data) => {
    let value = data;
    for (const name of names) {
      if (!hasMember(value, name)) return undefined;
      value = value[name];
    }
    return value;
  };
}

function hasMember(value: unknown, name: string): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  // Unlike `Object.hasOwn`, this leaves out an array's `length`.
  return Object.prototype.propertyIsEnumerable.call(value, name);
}
