/** Refuses stored data that this release cannot be sure to understand. */
export function checkFormat(what: string, found: unknown, newestKnown: number): void {
  if (typeof found !== 'number' || !(found >= 1))
    throw new Error(`${what} has no format version: Tailrace did not write it`);
  if (found > newestKnown) {
    throw new Error(
      `${what} has format version ${found}, and this release reads up to ${newestKnown}: upgrade Tailrace`,
    );
  }
}
