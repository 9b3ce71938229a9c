import { byName, type TopologyGraph, type TopologyNode } from './graph';
import { connectedParts, edgeOf, networkOf, rewire, without } from './network';

/** How Kafka Streams names a merge, and so how jackdaw knows one. */
export const MERGE_PREFIX = 'KSTREAM-MERGE';

export function isMerge({ type, name }: TopologyNode): boolean {
  return type !== 'topic' && name.startsWith(MERGE_PREFIX);
}

/** Turns each chain of merges into one N-way merge, its most upstream, and drops self-loops and repeated edges. */
export function collapseMerges<Graph extends Pick<TopologyGraph, 'nodes' | 'edges'>>(graph: Graph): Graph {
  const network = networkOf(graph);
  const heads = new Map<TopologyNode, TopologyNode>();
  for (const chain of connectedParts(without(network, (node) => !isMerge(node)))) {
    const fed = new Set(chain.links.filter(({ from, to }) => from !== to).map(({ to }) => to));
    const [head] = chain.nodes.toSorted((a, b) => Number(fed.has(a)) - Number(fed.has(b)) || byName(a, b));
    for (const merge of chain.nodes) heads.set(merge, head ?? merge);
  }
  const { nodes, links } = rewire(network, heads);
  return { ...graph, nodes, edges: links.map(edgeOf) };
}
