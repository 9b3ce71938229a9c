/** The data is bad, so trying again cannot help. Its message never quotes the payload. */
export class DecodeError extends Error {
  override readonly name = 'DecodeError';
}

export function expandsTooFar(format: string, maxBytes: number): DecodeError {
  return new DecodeError(`the ${format} data expands past the limit of ${maxBytes} bytes`);
}
