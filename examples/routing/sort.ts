import { steps } from 'tailrace/runtime';
import { z } from 'zod';

const Order = z.object({
  id: z.string(),
  total: z.string(),
  card: z.string(),
  isTest: z.boolean().optional(),
  customer: z.object({ country: z.string(), email: z.string() }),
});

export const handler = steps(Order)
  .filter((order) => !order.isTest)
  .drop('isTest', 'customer.email')
  .mask('card', { keepLast: 4 })
  .convert('total', 'number')
  .route({ review: (order) => order.total >= 1000 }, { otherwise: 'approved' })
  .handler();
