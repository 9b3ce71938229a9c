import { isDigit, startsWith } from './bytes';

const OPENING = /* @__PURE__ */ Array.from('{"type":"Buffer","data":[', (character) => character.charCodeAt(0));
const CLOSING = ']}';
const COMMA = 0x2c;
const ZERO = 0x30;

/** The bytes of a Buffer that lifion-kinesis wrote as JSON, or `undefined` unless the payload has exactly that form. */
export function bufferIn(payload: Buffer): Buffer | undefined {
  if (!startsWith(payload, OPENING)) return undefined;
  const end = payload.length - CLOSING.length;
  if (payload.toString('latin1', end) !== CLOSING) return undefined;
  const bytes = Buffer.alloc(Math.ceil((end - OPENING.length) / 2));
  let count = 0;
  for (let position = OPENING.length; position < end; ) {
    if (count > 0 && payload[position++] !== COMMA) return undefined;
    const start = position;
    let value = 0;
    while (isDigit(payload[position] as number)) value = value * 10 + (payload[position++] as number) - ZERO;
    if (value > 255 || position - start !== String(value).length) return undefined;
    bytes[count++] = value;
  }
  return bytes.subarray(0, count);
}
