import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { MonitoringConfig } from '../../lambda/loader/monitoring';
import { checkRange, report } from '../validation/problems';
import { isHostname, parseWebAddress } from './addresses';

/** Reports a loader's `monitoring` addresses that could never be reached. */
export function checkMonitoring(scope: Construct, { statsd, sentry, snowplow }: MonitoringConfig = {}): void {
  const check = (setting: string, text: string, isValid: (text: string) => boolean, fix: string): void => {
    if (Token.isUnresolved(text) || (typeof text === 'string' && isValid(text))) return;
    // What comes before an @ is a key.
    const value = typeof text === 'string' ? text.replace(/[^/]*@/, '...@') : text;
    report(scope, { code: 'BAD_ADDRESS', setting: `monitoring.${setting}`, value, fix });
  };
  if (statsd) {
    check('statsd.hostname', statsd.hostname, isHostname, 'Give a host name or an IP address, with no scheme or port.');
    checkRange(scope, 'monitoring.statsd.port', statsd.port, [1, 65_535]);
  }
  if (sentry) check('sentry.dsn', sentry.dsn, isDsn, 'Give a DSN such as https://KEY@sentry.example.com/42.');
  if (snowplow) {
    const isCollector = (text: string): boolean => parseWebAddress(text)?.username === '';
    check('snowplow.collector', snowplow.collector, isCollector, 'Give one such as https://collector.example.com.');
  }
}

function isDsn(text: string): boolean {
  return URL.canParse(text) && /^https?:\/\/[^@/]+@[^/]+\/./i.test(text);
}
