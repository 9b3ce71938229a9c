import { Aws, CfnOutput } from 'aws-cdk-lib';
import { Alarm, ComparisonOperator, type IMetric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';

export interface AlarmDefinition {
  /** Five-minute periods. */
  readonly metric: IMetric;
  /**
   * It fires above this value.
   * @default 0
   */
  readonly above?: number;
  /**
   * How many periods in a row must be above it.
   * @default 1
   */
  readonly periods?: number;
  readonly meaning: string;
  readonly nextStep: string;
}

export function createAlarm(scope: Construct, id: string, topic: ITopic, definition: AlarmDefinition): Alarm {
  const alarm = new Alarm(scope, `${id}Alarm`, {
    metric: definition.metric,
    threshold: definition.above ?? 0,
    evaluationPeriods: definition.periods ?? 1,
    comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
    treatMissingData: TreatMissingData.NOT_BREACHING,
    alarmDescription: `${scope.node.path}: ${definition.meaning} Next: ${definition.nextStep}`,
  });
  alarm.addAlarmAction(new SnsAction(topic));
  return alarm;
}

/** Unencrypted: CloudWatch cannot publish under the AWS-managed key, and an alarm holds no record data. */
export function createAlarmTopic(scope: Construct, id: string): ITopic {
  const topic = new Topic(scope, id, { enforceSSL: true });
  // The TLS rule replaces the default topic policy, which is what would have let CloudWatch in.
  topic.grantPublish(
    new ServicePrincipal('cloudwatch.amazonaws.com', {
      conditions: { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
    }),
  );
  new CfnOutput(scope, `${id}Topic`, {
    value: topic.topicArn,
    description: 'Subscribe to this topic to hear of alarms',
  });
  return topic;
}
