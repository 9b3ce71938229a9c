import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { DecodedRecord } from '../format/decoded-record';
import type { StreamRecord } from '../format/record';
import { type RecordProcessor, Reject } from './processor';

const MAX_ISSUES_NAMED = 10;

/** Checks each record against the schema first, and hands on the schema's output as `data`. */
export function withSchema(
  schema: StandardSchemaV1 | undefined,
  next: RecordProcessor['process'],
): RecordProcessor['process'] {
  if (!schema) return next;
  return (record, context) => {
    const result = schema['~standard'].validate(record.data);
    return result instanceof Promise
      ? result.then((settled) => next(checked(record, settled), context))
      : next(checked(record, result), context);
  };
}

function checked(record: StreamRecord, result: StandardSchemaV1.Result<unknown>): DecodedRecord {
  if (!result.issues) return (record as DecodedRecord).withData(result.value);
  const issues = result.issues.slice(0, MAX_ISSUES_NAMED).map(({ path = [], message }) => {
    const field = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
    return field ? `${field}: ${message}` : message;
  });
  throw Object.assign(new Reject(issues.join('; ')), { name: 'SchemaError' });
}
