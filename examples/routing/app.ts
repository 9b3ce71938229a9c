import { App, Stack } from 'aws-cdk-lib';
import { Pipeline } from 'tailrace';

const shop = new Pipeline(new Stack(new App(), 'Routing'), 'Shop');
const orders = shop.addStream('Orders');
const review = shop.addStream('Review');
const approved = shop.addStream('Approved');

shop.addQueueSource('Inbox', { to: orders, partitionKey: 'id' });
shop.addConsumer('Sort', { from: orders, to: { review, approved }, entry: 'sort.ts' });
shop.addLoader('ToReview', { from: review });
shop.addLoader('ByCountry', { from: approved, partitionFormat: 'country={field:customer.country}' });
