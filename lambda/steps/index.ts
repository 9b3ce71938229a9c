export {
  type Destination,
  type DestinationRecord,
  defineDestination,
  defineProcessor,
  type Processor,
  type StageFactory,
  type StepContext,
} from './definition';
export { defineOrigin, type OriginStage } from './origin';
export type { SecretReference } from './secrets';
export type { Setting } from './settings';
export { type FinishedSteps, type RouteOptions, type Steps, steps } from './steps';
