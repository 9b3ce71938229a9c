import { type ConfigIssue, checkConfig, type IsPending } from './check';
import type { Configured } from './definition';
import { secretsIn } from './lifecycle';
import { isReference, type SecretReference } from './secrets';

/** The member of a handler that gives its plan. Only a bundle that holds this text is loaded at synthesis. */
export const PLAN_MEMBER = 'tailrace:plan';

/** What a construct needs to know of a handler that is made of stages. */
export interface Plan {
  readonly kind: 'consumer' | 'origin';
  /** The names in a consumer's `to` that records can be sent to. */
  readonly routes: readonly string[];
  readonly issues: readonly ConfigIssue[];
  readonly secrets: readonly SecretReference[];
}

export function withPlan<Handler extends object>(
  handler: Handler,
  stages: readonly Configured[],
  outline: Pick<Plan, 'kind' | 'routes'>,
): Handler {
  const plan = (isPending: IsPending): Plan => {
    const checked = stages.map((stage) => ({ ...stage, ...checkConfig(stage, isPending) }));
    const references = checked.flatMap(secretsIn).map(([, reference]) => reference);
    return { ...outline, issues: checked.flatMap(({ issues }) => issues), secrets: references.filter(isReference) };
  };
  return Object.assign(handler, { [PLAN_MEMBER]: plan });
}
