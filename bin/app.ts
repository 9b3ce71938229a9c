import { App, RemovalPolicy } from 'aws-cdk-lib';
import { ClicksStack } from '../examples/clicks/stack';

const app = new App();
const removalPolicy = app.node.tryGetContext('removalPolicy') === 'destroy' ? RemovalPolicy.DESTROY : undefined;
new ClicksStack(app, 'Tailrace', { removalPolicy });
