import { Annotations, Stage as Assembly } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import type { Problem } from '../validation/problems';
import type { Survey } from './describe';
import { answersTo, groupBy, isStream, type TopologyNode } from './graph';
import { findLoops } from './loops';
import { isMerge } from './merges';
import { without } from './network';

export interface TopologySettings {
  /**
   * Stages of this pipeline, or streams that they read or write, through which records may come round again. Give
   * construct ids or stream names. Your code must end each record's journey: Lambda does not stop a loop through Kinesis.
   * @default - none, so any loop fails synthesis
   */
  readonly allowLoopsThrough?: readonly string[];
}

export function loopProblems(survey: Survey): Problem[] {
  const problems: Problem[] = [];
  const allowed = new Set<TopologyNode>();
  for (const [workspace, stages] of groupBy(survey.stages, (stage) => stage.workspace)) {
    const members = stages.flatMap((stage) => [stage, ...stage.inputs, ...stage.outputs]);
    for (const name of [workspace.props.allowLoopsThrough ?? []].flat()) {
      const meant = members.filter((member) => member.node.id === name || answersTo(survey.nodeOf(member), name));
      for (const member of meant) allowed.add(survey.nodeOf(member));
      if (meant.length > 0) continue;
      const fix = `No stage of ${workspace.pipelineName}, and no stream that one reads or writes, has that id or name.`;
      problems.push({ code: 'UNKNOWN_CHOICE', setting: 'allowLoopsThrough', value: name, fix });
    }
  }
  // A lookup in a store starts no invocation, so it closes no loop.
  const flow = without(survey.network, (node) => allowed.has(node) || node.type === 'store');
  return [...problems, ...findLoops(flow).map(loopProblem)];
}

function loopProblem(loop: readonly TopologyNode[]): Problem {
  const steps = loop.filter((node) => !isMerge(node));
  const start = steps.findIndex(isStream);
  const path = [...steps.slice(start), ...steps.slice(0, start + 1)];
  return {
    code: 'STREAM_LOOP',
    setting: 'the path of records',
    value: path.map(({ name }) => name).join(' -> '),
    fix:
      'They could go round for ever, and Lambda does not stop a loop through Kinesis. Break the loop or, if your code ' +
      `ends it, give the pipeline allowLoopsThrough: [${JSON.stringify(path[0]?.label ?? path[0]?.name)}].`,
  };
}

export function warnOfUnreadStreams(survey: Survey, assembly: IConstruct): void {
  const read = new Set(survey.network.links.map(({ from }) => from));
  for (const stream of survey.streams) {
    if (stream.props.stream || Assembly.of(stream) !== assembly || read.has(survey.nodeOf(stream))) continue;
    Annotations.of(stream).addWarningV2(
      'tailrace:unreadStream',
      'Nothing in this app reads this stream, so its records will expire unread. Add a consumer or a loader, or call ' +
        'grantRead for your own reader. If another app reads it, acknowledge this warning.',
    );
  }
}
