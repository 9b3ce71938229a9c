import { steps } from 'tailrace/runtime';
import { webhook } from './webhook';

export const handler = steps()
  .to(webhook({ url: process.env.WEBHOOK_URL as string, token: { secretName: 'shop/webhook-token' } }))
  .handler();
