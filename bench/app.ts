import { App } from 'aws-cdk-lib';
import { ClicksStack } from '../examples/clicks/stack';

const app = new App();
for (let copy = 0; copy < Number(process.argv[2]); copy++) new ClicksStack(app, `Clicks${copy}`);
app.synth();
