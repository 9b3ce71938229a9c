/** Much quicker than `Buffer.compare` when, as usual, the first bytes already differ. */
export function startsWith(bytes: Uint8Array, prefix: readonly number[]): boolean {
  return bytes[0] === prefix[0] && holdsAll(bytes, prefix);
}

function holdsAll(bytes: Uint8Array, prefix: readonly number[]): boolean {
  for (let index = 0; index < prefix.length; index++) if (bytes[index] !== prefix[index]) return false;
  return true;
}

export function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}
