import { App, Stack } from 'aws-cdk-lib';
import { Pipeline } from 'tailrace';

const shop = new Pipeline(new Stack(new App(), 'CustomDestination'), 'Shop');
shop.addConsumer('Notify', {
  from: shop.addStream('Orders'),
  entry: 'notify.ts',
  environment: { WEBHOOK_URL: process.env.WEBHOOK_URL ?? '' },
});
