import type { Construct } from 'constructs';
import { ONLY_ROUTE } from '../../lambda/consumer/config';
import { report } from '../validation/problems';

/** Compares the routes that a handler's steps send to with those that the consumer's `to` has. */
export function checkRoutes(scope: Construct, sent: readonly string[], given: readonly string[]): void {
  const settingOf = (route: string): string => (route === ONLY_ROUTE ? 'to' : `to.${route}`);
  const missing = new Set(sent.filter((route) => !given.includes(route)));
  for (const route of missing) {
    const fix =
      route === ONLY_ROUTE
        ? 'The steps need one stream for their records. Give it, or end them with route() or to().'
        : 'The steps route records there. Give `to` a stream under that name.';
    const value = route === ONLY_ROUTE && given.length > 0 ? {} : undefined;
    report(scope, { code: 'MISSING_ROUTE', setting: settingOf(route), value, fix });
  }
  // A misspelt name is one mistake.
  for (const route of missing.size > 0 ? [] : given.filter((name) => !sent.includes(name))) {
    const fix = 'The steps send nothing there: remove it.';
    report(scope, { code: 'NO_EFFECT', setting: settingOf(route), value: {}, fix });
  }
}
