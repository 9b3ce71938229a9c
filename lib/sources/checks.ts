import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { MessageKey } from '../../lambda/sources/queue/config';
import { report } from '../validation/problems';

/** Catches the empty step, and the `$.a`, `/a` and `a[0]` of other tools, which would match no record. */
const FIELD_PATH = /^(?!\$\.|\/)[^.[\]]+(\.[^.[\]]+)*$/;

export function checkKeyField(scope: Construct, path: string | undefined): void {
  if (path === undefined || (typeof path === 'string' && (Token.isUnresolved(path) || FIELD_PATH.test(path)))) return;
  const fix = "Give a dotted path, such as 'user.id' or 'items.0.sku'.";
  report(scope, { code: 'BAD_FIELD_PATH', setting: 'partitionKey', value: path, fix });
}

export function checkMessageKey(scope: Construct, key: MessageKey | undefined): void {
  if (typeof key !== 'object') {
    checkKeyField(scope, key);
    return;
  }
  const { attribute, messageGroup } = Object(key);
  if (attribute === undefined ? messageGroup === true : attribute !== '' && messageGroup === undefined) return;
  const fix = 'Give a dotted path, { attribute: name } or { messageGroup: true }.';
  report(scope, { code: 'UNKNOWN_CHOICE', setting: 'partitionKey', value: key, fix });
}
