const TIME_TOKENS = ['yyyy', 'yy', 'mm', 'dd', 'hh', 'minute'] as const;
const SCHEMA_TOKENS = ['vendor', 'name', 'schema', 'format', 'model'] as const;

export type TimeToken = (typeof TIME_TOKENS)[number];
export type SchemaToken = (typeof SCHEMA_TOKENS)[number];

export type FormatPart =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'time'; readonly token: TimeToken }
  | { readonly kind: 'schema'; readonly token: SchemaToken }
  | { readonly kind: 'field'; readonly path: string };

export interface PartitionFormat {
  readonly parts: readonly FormatPart[];
  /** The most bytes that one value from a record may take in a key. */
  readonly valueBytes: number;
  /** A sentence for each mistake. */
  readonly mistakes: readonly string[];
}

/** With the longest path and file name, it stays within S3's 1,024 bytes for a key. */
const MAX_FOLDER_BYTES = 560;
/** Two such values still fit a folder name on a local disk. */
const MAX_VALUE_BYTES = 120;
const MIN_VALUE_BYTES = 32;
const MAX_TIME_TOKEN_BYTES = 4;

export function parsePartitionFormat(format: string): PartitionFormat {
  const parts: FormatPart[] = [];
  const mistakes: string[] = [];
  for (const [text, inner] of format.matchAll(/\{([^{}]*)}|[^{}]+|[{}]/g)) {
    const part = inner === undefined ? ({ kind: 'text', text } as const) : parseToken(inner);
    if (part) parts.push(part);
    else mistakes.push(`${text} is no token. Use ${knownTokens()}.`);
    if (text === '{' || text === '}') mistakes.push(`A ${text} has no partner.`);
  }
  const [strftime] = format.match(/%[YymMdH](?![\dA-F])/) ?? [];
  if (strftime) mistakes.push(`${strftime} would stay in the key as it is. Use ${knownTokens()}.`);
  if (hasDotFolder(format)) mistakes.push('Many tools cannot read a folder named . or ..: choose another name.');

  const values = parts.filter(({ kind }) => kind === 'field' || kind === 'schema').length;
  const room = parts.reduce((left, part) => left - fixedBytes(part), MAX_FOLDER_BYTES);
  if (room < values * MIN_VALUE_BYTES) mistakes.push('It could overflow an S3 key. Use less text or fewer tokens.');
  return { parts, valueBytes: Math.min(MAX_VALUE_BYTES, Math.floor(room / Math.max(1, values))), mistakes };
}

export function hasDotFolder(path: string): boolean {
  return /(^|\/)\.\.?(\/|$)/.test(path);
}

function parseToken(inner: string): FormatPart | undefined {
  const [, path] = inner.trim().match(/^field:\s*([^.]+(\.[^.]+)*)$/i) ?? [];
  if (path) return { kind: 'field', path };
  const isNamed = (token: string): boolean => token === inner.trim().toLowerCase();
  const time = TIME_TOKENS.find(isNamed);
  const schema = SCHEMA_TOKENS.find(isNamed);
  return time ? { kind: 'time', token: time } : schema && { kind: 'schema', token: schema };
}

function fixedBytes(part: FormatPart): number {
  if (part.kind === 'text') return Buffer.byteLength(part.text);
  return part.kind === 'time' ? MAX_TIME_TOKEN_BYTES : 0;
}

function knownTokens(): string {
  return `${[...TIME_TOKENS, ...SCHEMA_TOKENS].map((token) => `{${token}}`).join(', ')} or {field:some.path}`;
}
