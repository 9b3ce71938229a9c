import type { ReadingConfig } from '../../../lambda/shards/config';
import { type LocalApp, ofType, type StageDefinition } from './local-app';

/** Resources that would move or handle records in AWS. Roles, keys, alarms and the like only surround them. */
const ACTIVE_TYPES: Record<string, string> = {
  'AWS::ECS::Service': 'a container service',
  'AWS::KinesisFirehose::DeliveryStream': 'a Firehose stream',
  'AWS::Lambda::Function': 'a function outside the pipeline',
  'AWS::Lambda::LayerVersion': "a layer, for which the project's own packages stand in",
  'AWS::Logs::SubscriptionFilter': 'a log subscription',
  'AWS::Pipes::Pipe': 'an EventBridge pipe',
  'AWS::Scheduler::Schedule': 'an EventBridge schedule',
  'AWS::SNS::Subscription': 'an SNS subscription',
  'AWS::StepFunctions::StateMachine': 'a state machine',
};

const IGNORED_MAPPING_SETTINGS = [
  'BisectBatchOnFunctionError',
  'FilterCriteria',
  'MaximumRecordAgeInSeconds',
  'ParallelizationFactor',
  'TumblingWindowInSeconds',
];

/** What would behave otherwise in AWS, one line each. */
export function notRun({ resources, entries, stages }: LocalApp): string[] {
  const stageEntries = entries.filter((entry) => entry.kind === 'stage');
  // These run only during a deployment.
  const providers = resources.map(({ properties }) => String(properties.ServiceToken).split(':').at(-1));
  const accountedFor = new Set([...stageEntries.map(({ functionName }) => functionName), ...providers]);
  return [
    ...stageEntries
      .filter((entry) => !stages.some((stage) => stage.entry === entry))
      .map(({ path }) => `${path}: its code is not a folder of JavaScript for a Node runtime`),
    ...ofType(resources, ...Object.keys(ACTIVE_TYPES))
      .filter(({ name }) => !accountedFor.has(name))
      .map(({ path, type }) => `${path}: ${ACTIVE_TYPES[type]}`),
    ...stages.flatMap((stage) => ignoredIn(stage).map((what) => `${stage.entry.path}: ${what}`)),
  ];
}

function ignoredIn({ entry, mappings, function: { environment } }: StageDefinition): string[] {
  return [
    ...((entry.config as ReadingConfig).takeOver ? ['the take-over, as there are no old workers here'] : []),
    ...IGNORED_MAPPING_SETTINGS.filter((setting) => mappings.some(({ properties }) => properties[setting])).map(
      (setting) => `its mapping's ${setting}`,
    ),
    ...Object.keys(environment)
      .filter((name) => String(environment[name]).includes('{{resolve:'))
      .map((name) => `the lookup of a secret or parameter for ${name}`),
  ];
}
