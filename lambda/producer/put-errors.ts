const THROTTLES = ['ProvisionedThroughputExceededException', 'KMSThrottlingException', 'ThrottlingException'];
const NETWORK_CODES = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE', 'ETIMEDOUT', 'EHOSTUNREACH', 'ENETUNREACH', 'EAI_AGAIN'];

export function isThrottle({ name }: Error): boolean {
  return THROTTLES.includes(name);
}

/** Whether a request that failed as a whole may succeed if it is sent again as it is. */
export function isTransient(error: Error & { code?: string; $metadata?: { httpStatusCode?: number } }): boolean {
  return (
    isThrottle(error) ||
    error.name === 'TimeoutError' ||
    NETWORK_CODES.includes(error.code ?? '') ||
    (error.$metadata?.httpStatusCode ?? 0) >= 500
  );
}
