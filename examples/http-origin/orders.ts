import { origin } from 'tailrace/runtime';

interface Order {
  readonly id: string;
  readonly customer: string;
}

/** Pages through an API where `GET ?after=ID&limit=N` gives the next orders, oldest first. */
export const handler = origin({
  async produce(lastOffset, maxBatchSize, { signal }) {
    const url = new URL(process.env.ORDERS_URL as string);
    url.searchParams.set('limit', String(maxBatchSize));
    if (lastOffset !== undefined) url.searchParams.set('after', lastOffset);

    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`The orders API answered ${response.status}`);
    const orders = (await response.json()) as Order[];
    return { records: orders, offset: orders.at(-1)?.id };
  },
});
