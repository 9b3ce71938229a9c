import { inspect } from 'node:util';
import { isNativeError } from 'node:util/types';
import { looksLikeJson } from '../format/json';
import { jsonOrUndefined } from '../sources/field-key';

/** Says where a secret is kept: in Secrets Manager, by name or complete ARN, or in Parameter Store. */
export type SecretReference =
  { readonly secretName: string } | { readonly secretArn: string } | { readonly parameterName: string };

export type SecretReader = (reference: SecretReference) => Promise<string | undefined>;

/** With no wildcard, since a reference goes into a grant. `${Token[` starts a value that CDK fills in. */
const FORMS = /* @__PURE__ */ new Map([
  ['secretName', /^[\w/+=.@-]+$|\$\{Token\[/],
  ['secretArn', /^arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:[\w/+=.@-]+-\w{6}$|\$\{Token\[/],
  ['parameterName', /^[\w/.-]+$|\$\{Token\[/],
]);

/** Cutting a shorter value of a JSON secret, such as a port, would garble every message. */
const SHORTEST_MEMBER = 6;
/** The members of an error that are printed though they are not enumerable. */
const ALWAYS_SHOWN = ['message', 'stack', 'cause', 'errors'];

export function isReference(value: unknown): value is SecretReference {
  const [[kind, id] = [''], ...others] = Object.entries(Object(value));
  return others.length === 0 && typeof id === 'string' && FORMS.get(kind)?.test(id) === true;
}

export function idOf(reference: SecretReference): string {
  return Object.values(reference)[0] as string;
}

export async function readFromAws(reference: SecretReference): Promise<string | undefined> {
  return 'parameterName' in reference
    ? (await import('./parameter-store')).readParameter(reference.parameterName)
    : (await import('./secrets-manager')).readSecret(idOf(reference));
}

/** The ways in which an error may quote a secret. Secrets Manager often holds a JSON object, whose values count too. */
export function spellingsOf(secret: string): string[] {
  const members = Object.values(looksLikeJson(secret) ? Object(jsonOrUndefined(secret)) : {});
  const parts = members.filter((part): part is string => typeof part === 'string' && part.length >= SHORTEST_MEMBER);
  return [secret, secret.trim() || secret, ...parts].flatMap((text) => [
    text,
    JSON.stringify(text).slice(1, -1),
    encodeURI(text),
    encodeURIComponent(text),
    String(new URLSearchParams({ '': text })).slice(1),
    Object.assign(new URL('db://host'), { password: text }).password,
  ]);
}

/** Libraries quote URLs and headers in their errors, and those go to logs and dead letters. */
export function withoutSecrets(error: unknown, secrets: ReadonlySet<string>): unknown {
  if (secrets.size === 0) return error;
  // One secret can be part of another.
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  const seen = new Set<object>();

  const clean = (value: unknown): unknown => {
    if (typeof value === 'string') return longestFirst.reduce((text, one) => text.replaceAll(one, '[secret]'), value);
    if (typeof value !== 'object' || value === null || seen.has(value)) return value;
    if (Array.isArray(value)) return value.map(clean);
    if (value !== error && !isNativeError(value)) return clean(inspect(value));
    seen.add(value);
    // Lambda logs an error's own members too, and `new URL` keeps its input in one.
    for (const name of new Set([...ALWAYS_SHOWN, ...Object.keys(value)])) {
      const member = Reflect.get(value, name);
      // An object such as a client's options may still be in use, so it is hidden rather than changed.
      if (typeof member === 'object' && !ALWAYS_SHOWN.includes(name)) {
        Reflect.defineProperty(value, name, { enumerable: false });
      } else if (member !== undefined) {
        Reflect.defineProperty(value, name, { value: clean(member), configurable: true, writable: true });
      }
    }
    return value;
  };
  return clean(error);
}
