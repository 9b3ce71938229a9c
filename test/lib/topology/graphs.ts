import { createNode } from '../../../lib/topology/graph';
import { edgeOf } from '../../../lib/topology/network';

export const topic = (name, details = {}) => createNode({ type: 'topic', name, kind: 'stream', ...details });

export const stage = (application, name, details = {}) =>
  createNode({ type: 'processor', name, kind: 'consumer', application, pipeline: application, ...details });

/** A graph from paths of nodes. */
export function graphOf(...paths) {
  const edges = paths.flatMap((path) => path.slice(1).map((to, index) => edgeOf({ from: path[index], to })));
  return { id: 'id', type: 'stream', name: 'stream-0', nodes: [...new Set(paths.flat())], edges };
}

/** Each edge as `from > to`, after checking that its names and ids agree with the nodes. */
export function arrows(graphs) {
  return [graphs].flat().flatMap(({ nodes, edges }) => {
    const names = new Map(nodes.map(({ id, name }) => [id, name]));
    expect(names.size).toBe(nodes.length);
    return edges.map((edge) => {
      expect([names.get(edge['from-id']), names.get(edge['to-id'])]).toEqual([edge.from, edge.to]);
      return `${edge.from} > ${edge.to}`;
    });
  });
}

export const HOSTILE_NAMES = [
  '"]; n0 -> n0; x [label="',
  '</b><script>alert(1)</script>',
  '<img src=x onerror=alert(1)>',
  '&lt;b&gt; &amp; &#65; &nbsp; #quot; #35;',
  'back\\slash \\N \\G \\n \\',
  'direction TB',
  '%%{init: {"theme": "dark"}}%%',
  '`**bold**` _it_ [a](b) $$x$$ fa:fa-car',
  "end --> |x| ')]) ]]>",
  '1. item',
  '- item',
  'style a:#f00; www.example.com',
  'größe-✓ 流 🙂',
];
