import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Stage as CdkStage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { BuildFailure, Message } from 'esbuild';
import { report } from '../validation/problems';
import { type BundlingOptions, bundleHandler } from './bundle';

/** Bundles a user's handler. If that fails, the problem is reported and the code is a stand-in that never deploys. */
export function entryCode(scope: Construct, entry: string | undefined, bundling?: BundlingOptions): Code {
  const fail = (code: string, fix: string): Code => {
    report(scope, { code, setting: 'entry', value: entry, fix });
    return Code.fromInline('// Synthesis fails before this is used.');
  };
  if (!entry) return fail('REQUIRED', 'Name the file that exports `handler`.');
  if (!existsSync(entry)) {
    return fail('ENTRY_NOT_FOUND', `There is no ${resolve(entry)}. A relative path starts at the folder of cdk.json.`);
  }
  const outdir = join((CdkStage.of(scope) as CdkStage).outdir, `bundle.${scope.node.addr}`);
  rmSync(outdir, { recursive: true, force: true });
  try {
    bundleHandler(entry, outdir, bundling);
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    return fail('ENTRY_NOT_BUNDLED', `It must compile and export \`handler\`. ${errors.map(describe).join('; ')}`);
  }
  return Code.fromAsset(outdir);
}

function describe({ location, text }: Message): string {
  return location && location.file !== '<stdin>' ? `${location.file}:${location.line}: ${text}` : text;
}
