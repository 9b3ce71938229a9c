import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Stage as Assembly } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { describeProblem } from '../validation/problems';
import { loopProblems, warnOfUnreadStreams } from './checks';
import { Survey } from './describe';
import { graphsOf } from './network';
import { members } from './registry';
import { TOPOLOGY_FILE, toJson } from './saved';

const watched = new WeakSet<Assembly>();

/** Makes a stream or a stage part of the app's topology, which synthesis checks and saves in the cloud assembly. */
export function watchTopology(member: IConstruct): void {
  members.add(member);
  // Each CDK stage writes its warnings out before the app is validated, so it needs a turn of its own.
  for (const assembly of member.node.scopes.filter(Assembly.isStage)) {
    if (watched.has(assembly)) continue;
    watched.add(assembly);
    // Validation is the one public hook that runs when the tree is complete, aspects included.
    assembly.node.addValidation({ validate: () => review(assembly) });
  }
}

function review(assembly: Assembly): string[] {
  const survey = new Survey(assembly.node.root);
  warnOfUnreadStreams(survey, assembly);
  if (assembly.parentStage) return [];
  mkdirSync(assembly.outdir, { recursive: true });
  writeFileSync(join(assembly.outdir, TOPOLOGY_FILE), toJson(graphsOf(survey.network)));
  return loopProblems(survey).map(describeProblem);
}
