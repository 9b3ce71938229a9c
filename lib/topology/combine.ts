import { createNode, groupBy, type TopologyGraph, type TopologyNode } from './graph';
import { collapseMerges } from './merges';
import { graphsOf, type Network, networkOf, rewire } from './network';

/** Joins the descriptions of several apps at the streams, queues and buckets that they share. */
export function mergeTopologies(...topologies: readonly (readonly TopologyGraph[])[]): TopologyGraph[] {
  return graphsOf(combine(topologies.flat()));
}

export function combine(graphs: readonly TopologyGraph[]): Network {
  const parts = graphs.map((graph) => networkOf(collapseMerges(graph)));
  const nodes = parts.flatMap((part) => part.nodes);
  return rewire({ nodes, links: parts.flatMap((part) => part.links) }, identify(nodes));
}

/**
 * Maps all mentions of a thing to one node. Ids come from bare names, since a stack need not know where it will be
 * deployed. Only namesakes that are known to be in different accounts or regions get those added.
 */
export function identify(mentions: readonly TopologyNode[]): Map<TopologyNode, TopologyNode> {
  const identities = new Map<TopologyNode, TopologyNode>();
  for (const namesakes of groupBy(mentions, (node) => (node.baseName ? renamed(node, '') : node).id).values()) {
    const differences = (['account', 'region'] as const).filter(
      (key) => new Set(namesakes.flatMap((node) => node[key] ?? [])).size > 1,
    );
    const places = groupBy(namesakes, (node) => differences.flatMap((key) => node[key] ?? []).join('/'));
    for (const [place, same] of places) {
      // Sorted, so that the order of the descriptions does not decide whose details are kept.
      const sorted = same.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
      const joined = sorted.reduce(withDetailsOf);
      const identity = place || joined.baseName ? renamed(joined, place) : joined;
      for (const node of same) identities.set(node, identity);
    }
  }
  return identities;
}

function renamed({ id: _id, name, baseName = name, ...details }: TopologyNode, place: string): TopologyNode {
  return createNode(place ? { ...details, name: `${baseName}@${place}`, baseName } : { ...details, name: baseName });
}

function withDetailsOf(node: TopologyNode, other: TopologyNode): TopologyNode {
  return { ...other, ...node };
}
