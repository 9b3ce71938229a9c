import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HOUR, MINUTE } from '../../../lambda/aws/clock';
import { MANIFEST_ROOT, type ManifestEntry, type StageEntry } from '../../manifest/entries';
import type { FunctionDefinition } from '../functions/instance';
import { type Json, readStacks } from './assembly';
import { type Resource, resolveResources, type Surroundings } from './resolve';

/** An app's templates, read as far as running them needs. */
export interface LocalApp {
  readonly resources: readonly Resource[];
  /** The stacks that hold part of a pipeline. */
  readonly stackNames: readonly string[];
  readonly entries: readonly ManifestEntry[];
  /** The stages whose code can run here. */
  readonly stages: readonly StageDefinition[];
}

export interface StageDefinition {
  readonly entry: StageEntry;
  readonly function: FunctionDefinition;
  readonly mappings: readonly Resource[];
  readonly schedules: readonly ScheduleDefinition[];
}

export interface ScheduleDefinition {
  readonly period: number;
  /** The event, as JSON. */
  readonly input: string;
}

const RATE_UNITS: Record<string, number> = { minute: MINUTE, hour: HOUR, day: 24 * HOUR };

/** `scratch` is a folder for code that a template holds inline. */
export function readApp(assembly: string, scratch: string, surroundings: Surroundings): LocalApp {
  const resources = resolveResources(readStacks(assembly), surroundings);
  const manifest = ofType(resources, 'AWS::SSM::Parameter').filter(
    ({ name }) => name.startsWith(MANIFEST_ROOT) && /\/c8[0-9a-f]{40}$/.test(name),
  );
  const stackNames = [...new Set(manifest.map(({ name }) => name.slice(MANIFEST_ROOT.length).replace(/\/.*/, '')))];
  const entries = manifest.map(({ properties }): ManifestEntry => JSON.parse(properties.Value));
  if (entries.length === 0) throw new Error('The app has no Tailrace stream or stage.');

  const stages = entries.flatMap((entry) => {
    if (entry.kind !== 'stage') return [];
    const resource = ofType(resources, 'AWS::Lambda::Function').find(({ name }) => name === entry.functionName);
    const definition = resource && functionOf(resource, scratch);
    if (!definition) return [];
    const mappings = ofType(resources, 'AWS::Lambda::EventSourceMapping').filter(
      ({ properties }) => isFunction(properties.FunctionName, definition) && properties.Enabled !== false,
    );
    return { entry, function: definition, mappings, schedules: schedulesOf(resources, definition) };
  });
  return { resources, stackNames, entries, stages };
}

export function ofType(resources: readonly Resource[], ...types: string[]): Resource[] {
  return resources.filter(({ type }) => types.includes(type));
}

function functionOf({ name, asset, properties }: Resource, scratch: string): FunctionDefinition | undefined {
  const { Runtime, Code, Handler, Environment, Timeout = 3, MemorySize = 128 } = properties;
  if (!String(Runtime).startsWith('nodejs')) return undefined;
  const directory = Code.ZipFile ? writeInline(join(scratch, name), Code.ZipFile) : asset;
  if (!directory || directory.endsWith('.zip')) return undefined;
  return {
    name,
    directory,
    handler: Handler,
    environment: Environment?.Variables ?? {},
    timeoutSeconds: Number(Timeout),
    memorySize: Number(MemorySize),
  };
}

function writeInline(directory: string, source: string): string {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'index.js'), source);
  return directory;
}

function schedulesOf(resources: readonly Resource[], definition: FunctionDefinition): ScheduleDefinition[] {
  return ofType(resources, 'AWS::Events::Rule').flatMap(
    ({ properties: { ScheduleExpression, State, Targets = [] } }) => {
      if (!ScheduleExpression || State === 'DISABLED') return [];
      // A cron schedule is taken to be due every hour.
      const [, count = 1, unit = 'hour'] = ScheduleExpression.match(/^rate\((\d+) (minute|hour|day)/) ?? [];
      return (Targets as Json[])
        .filter(({ Arn }) => isFunction(Arn, definition))
        .map(({ Input = '{}' }) => ({ period: count * (RATE_UNITS[unit] as number), input: Input }));
    },
  );
}

function isFunction(nameOrArn: string, { name }: FunctionDefinition): boolean {
  return nameOrArn === name || nameOrArn.split(':')[6] === name;
}
