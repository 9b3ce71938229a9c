export type { OriginBatch, OriginContext, OriginDefinition } from './origin/definition';
export { origin } from './origin/origin';
