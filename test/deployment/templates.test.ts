import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { AwsSolutionsChecks } from 'cdk-nag';
import { context } from '../../cdk.json';
import { ClicksStack } from '../../examples/clicks/stack';
import { temporaryFolder } from '../support/stacks';
import { addArrangements } from './arrangements';

const newApp = (flags) => new App({ outdir: temporaryFolder(), context: flags, analyticsReporting: false });
const resourcesOf = (stack, type) => Object.values(Template.fromStack(stack).findResources(type));

describe('the example app', () => {
  const stack = new ClicksStack(newApp(context), 'Tailrace');

  test('keeps the logical id of all that holds data or a position, since a new id means a new, empty resource', () => {
    const { Resources } = Template.fromStack(stack).toJSON();
    const isStateful = ({ DeletionPolicy, Type }) =>
      DeletionPolicy === 'Retain' || /Mapping|Consumer|Custom/.test(Type);
    expect(Object.keys(Resources).filter((id) => isStateful(Resources[id]))).toEqual([
      'WebWorkspaceState21F362CF',
      'WebWorkspaceWork16E9282C',
      'WebWorkspaceFailures68134215',
      'WebClicksStream2723432E',
      'WebFirefoxStreamF0285DC1',
      'WebInboxLogs370F1F29',
      'WebInboxDeadLetterQueue3693C255',
      'WebInboxQueue0B6631AF',
      'WebInboxMappingA2F4D8E7',
      'WebOnlyFirefoxLogsCAC43253',
      'WebOnlyFirefoxFrom33d42b32FanOut812E64AD',
      'WebOnlyFirefoxFrom33d42b32MappingA3D7BCA4',
      'WebLakeLogsF87073AE',
      'WebLakeFilesFA6B162D',
      'WebLakeFrom27808d98MappingE7B96B28',
      'WebLakeDrainD78B218D',
    ]);
  });

  test("meets cdk-nag's AWS Solutions rules, but for these", () => {
    const exceptions = [
      // Access logs need one more bucket, billed for a line about each chunk. That is the account owner's choice.
      /^AwsSolutions-S1$/,
      // A grant on S3 objects ends in a wildcard. The IAM test holds each to the narrowest prefix that works.
      /^AwsSolutions-IAM5\[Resource::<\w+\.Arn>\/([\w/-]+\/)?\*]$/,
      // The bundles are tested on Node 24, so a newer runtime comes with a release and not by itself.
      /^AwsSolutions-L1$/,
    ];
    Template.fromStack(stack);
    const findings = new AwsSolutionsChecks().validateScope(stack).violations.map(({ ruleName }) => ruleName);
    expect(findings.filter((finding) => !exceptions.some((exception) => exception.test(finding)))).toEqual([]);
    expect(exceptions.filter((exception) => !findings.some((finding) => exception.test(finding)))).toEqual([]);
  });
});

describe('in the arrangements that users bring', () => {
  // No feature flags, unlike the example app.
  const app = newApp({ '@aws-cdk/core:validateAgainstDefaultRules': true });
  const stackNamed = (name) => app.node.findChild(name);
  beforeAll(() => addArrangements(app));

  test("the templates pass CloudFormation's rules, and no resource or stack waits for itself", () => {
    expect(() => {
      for (const stack of app.node.findAll().filter(Stack.isStack)) Template.fromStack(stack);
    }).not.toThrow();
  });

  test('two pipelines in a stack share no name', () => {
    const names = [
      ...resourcesOf(stackNamed('twice'), 'AWS::SSM::Parameter').map(({ Properties }) => Properties.Name),
      ...resourcesOf(stackNamed('twice'), 'AWS::Kinesis::StreamConsumer').map(
        ({ Properties }) => Properties.ConsumerName,
      ),
    ];
    expect(new Set(names).size).toBe(14);
  });

  test("a stack's tags reach what holds data, and not the fan-out consumer, which they would replace", () => {
    const tagsOf = (type) => resourcesOf(stackNamed('tagged'), type).map(({ Properties }) => Properties.Tags);
    for (const type of ['AWS::Kinesis::Stream', 'AWS::SQS::Queue', 'AWS::S3::Bucket', 'AWS::DynamoDB::Table']) {
      expect(tagsOf(type)[0]).toEqual([{ Key: 'team', Value: 'data' }]);
    }
    expect(tagsOf('AWS::Kinesis::StreamConsumer')).toEqual([undefined]);
  });

  test("a role from another stack gets each stage's grants from a policy that the stage's function waits for", () => {
    const { Resources } = Template.fromStack(stackNamed('platform')).toJSON();
    const stages = resourcesOf(stackNamed('platform'), 'AWS::Lambda::Function').filter(
      (each) => each.Properties.VpcConfig,
    );
    const policies = stages.map(({ DependsOn: [id] }) => Resources[id].Properties);
    expect(new Set(policies.map(({ PolicyName }) => PolicyName)).size).toBe(6);
    for (const { Roles } of policies)
      expect(Roles).toEqual([{ 'Fn::ImportValue': expect.stringContaining('RefRole') }]);
    for (const { Properties } of stages) expect(JSON.stringify(Properties.Role)).toContain(':role/data/');
  });

  test("a token reaches a handler's config as a reference, and not as CDK's stand-in for it", () => {
    const { Resources, Parameters } = Template.fromStack(stackNamed('tokens')).toJSON();
    const text = JSON.stringify(Resources);
    expect(text).not.toMatch(/\$\{Token\[|e\+289|NaN/);
    const given = Object.keys(Parameters).filter((name) => name !== 'BootstrapVersion');
    expect(given.filter((name) => !text.includes(`{"Ref":"${name}"}`))).toEqual([]);
  });
});
