import { App, Duration, Stack } from 'aws-cdk-lib';
import { Schedule } from 'aws-cdk-lib/aws-events';
import { Pipeline } from 'tailrace';

const { ORDERS_URL } = process.env;
if (!ORDERS_URL) throw new Error('Set ORDERS_URL to the address of the API to read');

const shop = new Pipeline(new Stack(new App(), 'HttpOrigin'), 'Shop');
const orders = shop.addStream('Orders');
shop.addOrigin('Api', {
  entry: 'orders.ts',
  to: orders,
  partitionKey: 'customer',
  schedule: Schedule.rate(Duration.minutes(5)),
  maxBatchSize: 100,
  environment: { ORDERS_URL },
});
shop.addLoader('Archive', { from: orders });
