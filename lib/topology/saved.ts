import { checkFormat } from '../../lambda/format/version';
import { printable } from '../operations/terminal';
import { NODE_TYPES, TOPOLOGY_FORMAT, type TopologyGraph, type TopologyNode } from './graph';

/** Where synthesis leaves the description, in the cloud assembly. */
export const TOPOLOGY_FILE = 'tailrace.topology.json';

const NODE_DETAILS = ['kind', 'label', 'application', 'pipeline', 'account', 'region', 'baseName'] as const;

export function toJson(list: readonly object[]): string {
  return `${JSON.stringify(list, undefined, 2)}\n`;
}

/** Reads a saved description. `source` names it in errors. Keys that mean nothing here are left out. */
export function parseTopology(text: string, source = 'The text'): TopologyGraph[] {
  try {
    return listAt(JSON.parse(text), 'the top level').map((graph, index) => readGraph(graph, `[${index}]`));
  } catch (error) {
    const cause = printable((error as Error).message);
    throw new Error(`${source} cannot be read as the JSON that "tailrace describe" prints: ${cause}`);
  }
}

function readGraph(value: unknown, at: string): TopologyGraph {
  const { format = TOPOLOGY_FORMAT, nodes: savedNodes, edges: savedEdges } = objectAt(value, at);
  checkFormat(`graph ${at}`, format, TOPOLOGY_FORMAT);
  const graph = textsAt(value, at, ['id', 'type', 'name'], []);
  const nodes = listAt(savedNodes, `${at}.nodes`).map((node, index) => readNode(node, `${at}.nodes[${index}]`));
  const ids = new Set(nodes.map(({ id }) => id));
  const edges = listAt(savedEdges, `${at}.edges`).map((saved, index) => {
    const edge = textsAt(saved, `${at}.edges[${index}]`, ['from', 'from-id', 'to', 'to-id'], ['route']);
    const loose = (['from-id', 'to-id'] as const).find((end) => !ids.has(edge[end]));
    if (loose) throw new Error(`${at}.edges[${index}].${loose} is not the id of a node in that graph`);
    return edge;
  });
  const type = choiceAt(graph.type, `${at}.type`, ['stream', 'globalstore'] as const);
  return { format: TOPOLOGY_FORMAT, ...graph, type, nodes, edges };
}

function readNode(value: unknown, at: string): TopologyNode {
  const node = textsAt(value, at, ['id', 'type', 'name'], NODE_DETAILS);
  return { ...node, type: choiceAt(node.type, `${at}.type`, NODE_TYPES) };
}

function textsAt<Required extends string, Optional extends string>(
  value: unknown,
  at: string,
  required: readonly Required[],
  optional: readonly Optional[],
): Record<Required, string> & Partial<Record<Optional, string>> {
  const object = objectAt(value, at);
  const keys = [...required, ...optional.filter((key) => object[key] !== undefined)];
  const wrong = keys.find((key) => typeof object[key] !== 'string');
  if (wrong) throw new Error(`${at}.${wrong} ${object[wrong] === undefined ? 'is missing' : 'must be a string'}`);
  return Object.fromEntries(keys.map((key) => [key, object[key]])) as never;
}

function choiceAt<Choice extends string>(value: string, at: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === value);
  if (!choice) throw new Error(`${at} must be one of ${choices.join(', ')}`);
  return choice;
}

function objectAt(value: unknown, at: string): Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new Error(`${at} must be an object`);
  return value as Record<string, unknown>;
}

function listAt(value: unknown, at: string): unknown[] {
  if (!Array.isArray(value)) throw new Error(`${at} must be a list`);
  return value;
}
