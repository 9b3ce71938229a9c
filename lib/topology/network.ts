import {
  byName,
  groupBy,
  TOPOLOGY_FORMAT,
  type TopologyEdge,
  type TopologyGraph,
  type TopologyNode,
  topologyId,
} from './graph';

export interface Link {
  readonly from: TopologyNode;
  readonly to: TopologyNode;
  readonly route?: string;
}

/** The working form of a topology. Links hold the nodes themselves, so that no name or id can go stale. */
export interface Network {
  readonly nodes: readonly TopologyNode[];
  readonly links: readonly Link[];
}

export function networkOf({ nodes, edges }: Pick<TopologyGraph, 'nodes' | 'edges'>): Network {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const find = (id: string): TopologyNode => {
    const node = byId.get(id);
    if (!node) throw new Error(`An edge names the id ${JSON.stringify(id)}, which no node of its graph has`);
    return node;
  };
  return {
    nodes: [...byId.values()],
    links: edges.map((edge) => ({ from: find(edge['from-id']), to: find(edge['to-id']), route: edge.route })),
  };
}

export function edgeOf({ from, to, route }: Link): TopologyEdge {
  return { from: from.name, 'from-id': from.id, to: to.name, 'to-id': to.id, ...(route ? { route } : {}) };
}

/** Puts each node's replacement in its place, drops self-loops and repeated links, and sorts the rest. */
export function rewire(network: Network, replacements: ReadonlyMap<TopologyNode, TopologyNode>): Network {
  const replace = (node: TopologyNode): TopologyNode => replacements.get(node) ?? node;
  const links = new Map<string, Link>();
  for (const link of network.links) {
    const [from, to] = [replace(link.from), replace(link.to)];
    const key = `${from.id} ${to.id}`;
    if (from !== to) links.set(key, { from, to, route: links.get(key)?.route ?? link.route });
  }
  return {
    nodes: [...new Set(network.nodes.map(replace))].sort(byName),
    links: [...links.values()].sort((a, b) => byName(a.from, b.from) || byName(a.to, b.to)),
  };
}

export function without({ nodes, links }: Network, isUnwanted: (node: TopologyNode) => boolean): Network {
  return {
    nodes: nodes.filter((node) => !isUnwanted(node)),
    links: links.filter(({ from, to }) => !isUnwanted(from) && !isUnwanted(to)),
  };
}

/** Gives the function that lists the nodes linked to a node, in either direction. */
export function neighboursIn({ links }: Network): (node: TopologyNode) => TopologyNode[] {
  const [outgoing, incoming] = [groupBy(links, ({ from }) => from), groupBy(links, ({ to }) => to)];
  return (node) => [
    ...(outgoing.get(node) ?? []).map(({ to }) => to),
    ...(incoming.get(node) ?? []).map(({ from }) => from),
  ];
}

export function connectedParts(network: Network): Network[] {
  const neighboursOf = neighboursIn(network);
  const firstOf = new Map<TopologyNode, TopologyNode>();
  for (const first of network.nodes) {
    if (firstOf.has(first)) continue;
    // A set's iterator also visits what is added on the way.
    const part = new Set([first]);
    for (const node of part) {
      firstOf.set(node, first);
      for (const neighbour of neighboursOf(node)) part.add(neighbour);
    }
  }
  const links = groupBy(network.links, ({ from }) => firstOf.get(from));
  const parts = groupBy(network.nodes, (node) => firstOf.get(node));
  return [...parts].map(([first, nodes]) => ({ nodes, links: links.get(first) ?? [] }));
}

/** One graph for each connected part, then one for each global store with what fills it, as jackdaw lists them. */
export function graphsOf({ nodes, links }: Network): TopologyGraph[] {
  // Stages that look things up in a global store have a link from it, so a link to it comes from its filler.
  const fillers = new Set(links.filter(({ to }) => to.kind === 'globalStore').map(({ from }) => from));
  const isFill = ({ from, to }: Link): boolean => fillers.has(from) || fillers.has(to);
  const [filling, flowing] = [links.filter(isFill), links.filter((link) => !isFill(link))];
  const [inFill, inFlow] = [endsOf(filling), endsOf(flowing)];
  return [
    ...numbered('stream', { nodes: nodes.filter((node) => inFlow.has(node) || !inFill.has(node)), links: flowing }),
    ...numbered('globalstore', { nodes: nodes.filter((node) => inFill.has(node)), links: filling }),
  ];
}

function endsOf(links: readonly Link[]): Set<TopologyNode> {
  return new Set(links.flatMap(({ from, to }) => [from, to]));
}

function numbered(type: TopologyGraph['type'], network: Network): TopologyGraph[] {
  return connectedParts(network).map(({ nodes, links }, index) => {
    const name = `${type}-${index}`;
    const id = topologyId(nodes.find((node) => node.application)?.application ?? '', name);
    return { format: TOPOLOGY_FORMAT, id, type, name, nodes, edges: links.map(edgeOf) };
  });
}
