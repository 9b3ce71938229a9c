import { readFileSync } from 'node:fs';
import { join } from 'node:path';

// biome-ignore lint/suspicious/noExplicitAny: a template's shape is CloudFormation's to check
export type Json = any;

export interface Template {
  readonly Parameters?: Record<string, { Type: string; Default?: Json }>;
  readonly Conditions?: Record<string, Json>;
  readonly Mappings?: Record<string, Json>;
  readonly Resources?: Record<string, TemplateResource>;
  readonly Outputs?: Record<string, { Value: Json; Export?: { Name: Json } }>;
}

export interface TemplateResource {
  readonly Type: string;
  readonly Condition?: string;
  readonly Properties?: Json;
  readonly Metadata?: Record<string, string>;
}

export interface SynthesizedStack {
  readonly name: string;
  /** Where the paths of its assets start. */
  readonly directory: string;
  readonly template: Template;
}

/** The top-level stacks of a cloud assembly, and of the assemblies that CDK stages nest in it. */
export function readStacks(directory: string): SynthesizedStack[] {
  const { artifacts = {} } = readJson(join(directory, 'manifest.json'));
  return Object.entries<Json>(artifacts).flatMap(([id, { type, properties }]) => {
    if (type === 'cdk:cloud-assembly') return readStacks(join(directory, properties.directoryName));
    if (type !== 'aws:cloudformation:stack') return [];
    return {
      name: properties.stackName ?? id,
      directory,
      template: readJson(join(directory, properties.templateFile)),
    };
  });
}

export function readJson(file: string): Json {
  return JSON.parse(readFileSync(file, 'utf8'));
}
