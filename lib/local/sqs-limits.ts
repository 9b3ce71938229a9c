/** A character that SQS refuses in a message. */
export const NOT_FOR_SQS = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

/** For one message, and for all the messages of one call. */
export const MAX_SQS_BYTES = 1024 * 1024;

export const MAX_MESSAGES_IN_A_CALL = 10;
