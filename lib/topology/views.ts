import { combine } from './combine';
import { answersTo, byName, createNode, groupBy, type TopologyGraph, type TopologyNode } from './graph';
import { isMerge } from './merges';
import { graphsOf, neighboursIn, rewire, without } from './network';

/** Who reads and writes one stream, queue or bucket. */
export interface TopicUsers {
  readonly topic: TopologyNode;
  readonly writers: readonly TopologyNode[];
  readonly readers: readonly TopologyNode[];
}

/** Shrinks each pipeline to one node, and hides the topics that it both writes and reads and shares with no other. */
export function applicationView(graphs: readonly TopologyGraph[]): TopologyGraph[] {
  const detail = combine(graphs);
  const applications = new Map<TopologyNode, TopologyNode>();
  for (const { name, application, account, region, members } of pipelinesOf(detail.nodes)) {
    const node = createNode({
      type: 'topology',
      name,
      kind: 'pipeline',
      label: application,
      application,
      account,
      region,
    });
    for (const member of members) applications.set(member, node);
  }
  const network = rewire(detail, applications);
  const neighboursOf = neighboursIn(network);
  const isInternal = (node: TopologyNode): boolean => {
    const [first, second, ...others] = neighboursOf(node);
    return node.type === 'topic' && first !== undefined && first === second && others.length === 0;
  };
  return graphsOf(without(network, isInternal));
}

/** `name` is a topic's name, construct id or UUID. There is one answer for each topic that goes by it. */
export function readersAndWriters(graphs: readonly TopologyGraph[], name: string): TopicUsers[] {
  const { nodes, links } = combine(graphs);
  const [outgoing, incoming] = [groupBy(links, ({ from }) => from), groupBy(links, ({ to }) => to)];
  const after = (node: TopologyNode): TopologyNode[] => (outgoing.get(node) ?? []).map(({ to }) => to);
  return nodes
    .filter((node) => node.type === 'topic' && answersTo(node, name))
    .map((topic) => ({
      topic,
      writers: (incoming.get(topic) ?? []).map(({ from }) => from),
      readers: after(topic)
        .flatMap((reader) => (isMerge(reader) ? after(reader) : reader))
        .sort(byName),
    }));
}

interface PipelineNodes extends Pick<TopologyNode, 'name' | 'application' | 'account' | 'region'> {
  readonly members: readonly TopologyNode[];
}

/** One pipeline that is deployed to two places counts as two. */
export function pipelinesOf(nodes: readonly TopologyNode[]): PipelineNodes[] {
  const nameOf = ({ pipeline, name, baseName = name }: TopologyNode): string => pipeline + name.slice(baseName.length);
  const pipelines = groupBy(
    nodes.filter(({ pipeline }) => pipeline !== undefined),
    nameOf,
  );
  return [...pipelines].map(([name, members]) => ({ ...members[0], name, members }));
}
