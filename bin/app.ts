import { App, RemovalPolicy } from 'aws-cdk-lib';
import { ClicksStack } from '../examples/clicks/stack';
import { addConfigStack } from '../lib/snowplow/app';

const app = new App();
const removalPolicy = app.node.tryGetContext('removalPolicy') === 'destroy' ? RemovalPolicy.DESTROY : undefined;
const config: string | undefined = app.node.tryGetContext('config');
if (config) addConfigStack(app, config, removalPolicy);
else new ClicksStack(app, 'Tailrace', { removalPolicy });
