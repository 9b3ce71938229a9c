/** What the runner sends to a function's process. */
export interface InvokeMessage {
  readonly payload: string;
  readonly requestId: string;
  /** On the runner's clock, in epoch milliseconds. */
  readonly deadline: number;
  readonly clockOffset: number;
}

export interface FunctionError {
  readonly errorType: string;
  readonly errorMessage: string;
}

export interface Outcome {
  readonly value?: unknown;
  readonly error?: FunctionError;
}

/** Comes before the outcome, on standard output. That way every log line has been read when the outcome is. */
export const OUTCOME_MARK = '\0tailrace-outcome\0';
