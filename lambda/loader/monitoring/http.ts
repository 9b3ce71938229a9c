import { SECOND } from '../../aws/clock';

/** As `fetch`, but it gives up in time, and an error names the cause without the address, which can hold a key. */
export async function request(target: Request | string, init?: RequestInit): Promise<Response> {
  return fetch(target, { ...init, signal: AbortSignal.timeout(4 * SECOND) }).catch((error: Error) => {
    throw new Error(`The request failed: ${(error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name}`);
  });
}

export function checkStatus(status: number | undefined): void {
  if (status !== undefined && status >= 300) throw new Error(`The server answered with status ${status}`);
}
