import type { Output } from '../consumer/outputs';
import { Reject } from '../consumer/processor';
import { defineProcessor, type StepContext } from './definition';

export type StepFunction<In, Out> = (data: In, context: StepContext) => Out | PromiseLike<Out>;

/** Goes on at once unless `value` is a promise, so that steps that do not wait cost no promise. */
export function andThen<In, Out>(value: In | PromiseLike<In>, next: (value: In) => Out): Out | Promise<Awaited<Out>> {
  const isPending = typeof (value as PromiseLike<In> | undefined)?.then === 'function';
  return isPending ? (Promise.resolve(value).then(next) as Promise<Awaited<Out>>) : next(value as In);
}

function call(fn: unknown, data: unknown, context: StepContext): unknown {
  return (fn as StepFunction<unknown, unknown>)(data, context);
}

export const map = /* @__PURE__ */ defineProcessor({
  name: 'map',
  description: 'Makes one value of another',
  settings: { fn: { type: 'function', required: true } },
  process: (data, { config }, context) => andThen(call(config.fn, data, context), (value) => [value]),
});

export const filter = /* @__PURE__ */ defineProcessor({
  name: 'filter',
  description: 'Passes on the records that meet a condition',
  settings: { fn: { type: 'function', required: true } },
  readOnly: true,
  process: (data, { config }, context) => andThen(call(config.fn, data, context), (isKept) => (isKept ? [data] : [])),
});

export const flatMap = /* @__PURE__ */ defineProcessor({
  name: 'flatMap',
  description: 'Makes any number of values of one',
  settings: { fn: { type: 'function', required: true } },
  process: (data, { config }, context) => andThen(call(config.fn, data, context), (values) => values as unknown[]),
});

export const route = /* @__PURE__ */ defineProcessor({
  name: 'route',
  description: 'Sends a record to every route whose condition it meets',
  settings: {
    conditions: { type: 'object', required: true },
    otherwise: { type: 'string' },
    discardUnmatched: { type: 'boolean', default: false },
  },
  errors: {
    WRONG_TYPE: 'Give each route a function that says whether a record belongs to it.',
    NO_EFFECT: 'It has no effect beside otherwise: remove one of the two.',
  },
  readOnly: true,
  *check({ conditions, otherwise, discardUnmatched }) {
    if (Object.values(conditions).some((fn) => typeof fn !== 'function')) {
      yield { setting: 'conditions', code: 'WRONG_TYPE' };
    }
    if (otherwise !== undefined && discardUnmatched) yield { setting: 'discardUnmatched', code: 'NO_EFFECT' };
  },
  init: ({ config }) => Object.keys(config.conditions),
  process(value, { config: { conditions, otherwise, discardUnmatched }, resource: names }, context) {
    const answers = names.map((name) => call(conditions[name], value, context));
    const isPending = answers.some((answer) => typeof Object(answer).then === 'function');
    return andThen(isPending ? Promise.all(answers) : answers, (matches: unknown[]): Output[] => {
      const outputs = names.filter((_, index) => matches[index]).map((to) => ({ value, to }));
      if (outputs.length > 0 || discardUnmatched) return outputs;
      if (otherwise === undefined) throw new Reject(`the record matches none of the routes ${names.join(', ')}`);
      return [{ value, to: otherwise }];
    });
  },
});
