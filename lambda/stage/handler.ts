import type { Context } from 'aws-lambda';
import { awsServices, awsState, type Services } from '../aws/services';
import type { StateStore } from '../aws/state';
import { readConfig, type StageConfig } from './config';
import type { PreviewEvent, PreviewOutcome } from './events';
import { powertoolsTelemetry, type Telemetry } from './telemetry';

export interface StageServices extends Services {
  readonly state: StateStore;
  readonly telemetry: Telemetry;
}

export interface Invocation {
  /** When Lambda will stop the function, in epoch milliseconds. */
  readonly deadline: number;
  readonly functionName: string;
}

/** A stage's logic, apart from Lambda and the SDK. */
export type StageLogic<Event, Result> = (event: Event, invocation: Invocation) => Promise<Result>;

export type PreviewLogic = (event: PreviewEvent, invocation: Invocation) => Promise<PreviewOutcome[]>;

export type LambdaHandler<Event, Result> = (event: Event, context: Context) => Promise<Result>;

/** Makes a Lambda handler of a stage's logic. It starts on the first event, so that importing it needs no config. */
export function stageHandler<Config extends StageConfig, Event, Result>(
  kind: Config['kind'],
  create: (config: Config, services: StageServices) => StageLogic<Event, Result> | PreviewLogic,
): LambdaHandler<Event, Result> {
  const start = (): { logic: StageLogic<Event, Result>; telemetry: Telemetry } => {
    const config = readConfig<Config>(kind);
    const telemetry = powertoolsTelemetry(config);
    const state = awsState(config.stateTable, config.stage);
    const logic = create(config, { ...awsServices(), state, telemetry }) as StageLogic<Event, Result>;
    return { logic, telemetry };
  };
  let started: ReturnType<typeof start> | undefined;
  return async (event, context) => {
    started ??= start();
    const { logic, telemetry } = started;
    telemetry.logger.addContext(context);
    const deadline = Date.now() + context.getRemainingTimeInMillis();
    try {
      return await logic(event, { deadline, functionName: context.functionName });
    } finally {
      telemetry.flush();
    }
  };
}
