import { consumer, Reject } from 'tailrace/runtime';
import { z } from 'zod';

const Click = z.object({ url: z.string(), browser: z.string() });

export const handler = consumer({ schema: Click }, async (click) => {
  if (click.data.url === '') throw new Reject('a click needs a URL');
  return click.data.browser === 'Firefox' ? click : undefined;
});
