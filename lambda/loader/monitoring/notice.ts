export const APPLICATION_NAME = 'tailrace-loader';

export interface UploadFailure {
  readonly error: unknown;
  /** Counts this upload's failed attempts, from 1. */
  readonly failureCount: number;
  /** When the first attempt began, in epoch milliseconds. */
  readonly firstAttemptAt: number;
  /** The wait before the next attempt, in milliseconds. */
  readonly retryDelay: number;
}

export type Notice =
  | { readonly kind: 'started' | 'shutdown' }
  | { readonly kind: 'heartbeat'; readonly interval: number }
  | { readonly kind: 'fileWritten'; readonly records: number; readonly latencySeconds?: number }
  | ({ readonly kind: 'uploadFailed' } & UploadFailure)
  | { readonly kind: 'error'; readonly error: unknown };

export type NoticeOf<Kind extends Notice['kind']> = Notice & { readonly kind: Kind };

/** Settles once the notice has left the machine or, over HTTP, has been answered. */
export type Send<Kind extends Notice['kind']> = (notice: NoticeOf<Kind>) => Promise<void>;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
