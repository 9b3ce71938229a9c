import { groupBy, type TopologyNode } from './graph';
import type { Network } from './network';

/** Loops that share no node, each as its nodes in order. Empty only if there is no loop at all. */
export function findLoops({ nodes, links }: Network): TopologyNode[][] {
  const unfollowed = groupBy(links.toReversed(), ({ from }) => from);
  const loops: TopologyNode[][] = [];
  const done = new Set<TopologyNode>();
  const depths = new Map<TopologyNode, number>();
  for (const start of nodes) {
    const path: TopologyNode[] = [];
    const enter = (node: TopologyNode): void => {
      if (done.has(node)) return;
      const depth = depths.get(node);
      if (depth === undefined) depths.set(node, path.push(node) - 1);
      else loops.push(leave(depth));
    };
    const leave = (depth: number): TopologyNode[] => {
      const left = path.splice(depth);
      for (const node of left) done.add(node);
      return left;
    };
    enter(start);
    for (let node = path.at(-1); node; node = path.at(-1)) {
      const link = unfollowed.get(node)?.pop();
      if (link) enter(link.to);
      else leave(-1);
    }
  }
  return loops;
}
