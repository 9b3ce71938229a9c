import { defineDestination, Reject } from 'tailrace/runtime';

export const webhook = defineDestination({
  name: 'webhook',
  description: 'Posts each record to a URL',
  settings: {
    url: { type: 'string', label: 'URL', group: 'Connection', required: true },
    timeout: { type: 'number', label: 'Timeout in ms', group: 'Connection', default: 5000, min: 1 },
    token: { type: 'secret', label: 'Bearer token', group: 'Credentials', required: true },
  },
  errors: { WEBHOOK_01: 'Use https, or the token would travel in the clear.' },
  *check({ url }) {
    if (!/^(https:\/\/|http:\/\/127\.0\.0\.1[:/])/.test(url)) yield { setting: 'url', code: 'WEBHOOK_01' };
  },
  async write(record, { config }) {
    const response = await fetch(config.url, {
      method: 'POST',
      headers: { authorization: `Bearer ${config.token}`, 'idempotency-key': record.id },
      body: record.bytes,
      signal: AbortSignal.timeout(config.timeout),
    });
    await response.body?.cancel();
    if (response.status === 422) throw new Reject('The webhook refused this record');
    if (!response.ok) throw new Error(`The webhook answered ${response.status}`);
  },
});
