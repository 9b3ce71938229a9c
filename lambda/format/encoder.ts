import { isUtf8 } from 'node:buffer';
import { bufferIn } from './buffer-json';
import { isGzip } from './gzip';
import { isAggregate } from './kpl';
import { pointerIn } from './pointer';
import type { StreamConfig } from './stream-config';
import { isVerbatim, markVerbatim } from './verbatim';

/** Makes wire bytes from which `Decoder` gets the same payload back. */
export interface Encoder {
  encode(payload: Buffer): Buffer;
  encodePointer(pointer: Buffer): Buffer;
}

/** Loads the compressor only for a stream that needs it. */
export async function createEncoder(compression: StreamConfig['compression']): Promise<Encoder> {
  const compress = compression && (await import('./lz-compress')).createCompressor();
  const encodeText = compress ?? ((text: Buffer): Buffer => text);
  return {
    encode: (payload) =>
      looksWrapped(payload) || (compress && !isUtf8(payload)) ? markVerbatim(payload) : encodeText(payload),
    encodePointer: encodeText,
  };
}

function looksWrapped(payload: Buffer): boolean {
  return (
    isVerbatim(payload) ||
    isGzip(payload) ||
    isAggregate(payload) ||
    pointerIn(payload) !== undefined ||
    bufferIn(payload) !== undefined
  );
}
