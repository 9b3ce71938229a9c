import fc from 'fast-check';
import { mergeTopologies } from '../../../lib/topology/combine';
import { topologyId } from '../../../lib/topology/graph';
import { toDot } from '../../../lib/topology/graphviz';
import { findLoops } from '../../../lib/topology/loops';
import { collapseMerges } from '../../../lib/topology/merges';
import { toMermaid } from '../../../lib/topology/mermaid';
import { networkOf } from '../../../lib/topology/network';
import { parseTopology } from '../../../lib/topology/saved';
import { applicationView, readersAndWriters } from '../../../lib/topology/views';
import { arrows, graphOf, stage, topic } from './graphs';

test.each([
  ['topics', 'orders', 'd531c3e7-a5ab-5e47-8981-7e106b4891ed'],
  ['topics', 'loan-part-1', 'f531da79-1bc8-56fa-b76a-3556d29b1e33'],
  ['orders-app', 'stream-0', '05363d94-8967-5d18-9e07-32df3c1f3b72'],
  ['orders-app', 'KSTREAM-SOURCE-0000000000', '6f238507-ad45-5124-830b-6007991f1fc1'],
  ['billing-app', 'KSTREAM-SOURCE-0000000000', '2a1ba01b-7421-578f-93b4-25b6f21d70bf'],
  ['orders-app', 'localstore-totals', '7b5c4573-8092-5c2d-bf66-5d95ebeb2975'],
  ['orders-app', 'größe-✓', 'e03a5eb5-4958-59f7-b78d-c66caf69c0de'],
])("in %s, %s has jackdaw's id", (scope, name, id) => {
  expect(topologyId(scope, name)).toBe(id);
});

describe('collapsing merges', () => {
  const nodeFor = (name) => stage('app', name.replace(/^M/, 'KSTREAM-MERGE-'));
  const collapse = (text) => collapseMerges(graphOf(...text.split(' ').map((path) => path.split('>').map(nodeFor))));
  const short = (text) => text.replaceAll('KSTREAM-MERGE-', 'M').replaceAll(' ', '');

  test.each([
    ['a chain is one merge', 'a>M1>M2>M3>out b>M1 c>M2 d>M3', 'M1>out a>M1 b>M1 c>M1 d>M1', 'M1 a b c d out'],
    ['separate chains stay apart', 'a>M1>M2>p>M3>M4>out', 'M1>p M3>out a>M1 p>M3', 'M1 M3 a out p'],
    ['repeats and self-loops go', 'a>M1>M2 a>M2 z>z', 'a>M1', 'M1 a z'],
    ['the most upstream merge is kept', 'a>M9>M1>out', 'M9>out a>M9', 'M9 a out'],
    ['a ring of merges is one merge', 'a>M2>M1>M2', 'a>M1', 'M1 a'],
  ])('%s', (_, input, edges, nodes) => {
    const graph = collapse(input);
    expect(arrows(graph).map(short).join(' ')).toBe(edges);
    expect(graph.nodes.map(({ name }) => short(name)).join(' ')).toBe(nodes);
  });

  test('streams are never merges, whatever their names', () => {
    const graph = graphOf([topic('KSTREAM-MERGE-1'), nodeFor('M2'), topic('KSTREAM-MERGE-3')]);
    expect(collapseMerges(graph).nodes).toHaveLength(3);
  });
});

describe('merging descriptions', () => {
  const writes = (app, place) => [graphOf([stage(app, `${app}/Write`), topic('orders', place)])];
  const reads = (app, place) => [graphOf([topic('orders', place), stage(app, `${app}/Read`)])];
  const [one, two] = [{ account: '111' }, { account: '222' }];

  test('a stream whose account one side does not know joins, under its plain id', () => {
    const merged = mergeTopologies(writes('a'), reads('b', one));
    expect(merged).toHaveLength(1);
    expect(arrows(merged)).toEqual(['a/Write > orders', 'orders > b/Read']);
    expect(merged[0].nodes.at(-1)).toMatchObject({ id: topologyId('topics', 'orders'), account: '111' });
  });

  test('namesakes in two accounts stay apart, and join their own later', () => {
    const merged = mergeTopologies(mergeTopologies(writes('a', one), writes('b', two)), reads('c', two), reads('d'));
    expect(merged.map(arrows)).toEqual([
      ['a/Write > orders@111'],
      ['b/Write > orders@222', 'orders@222 > c/Read'],
      ['orders > d/Read'],
    ]);
    expect(readersAndWriters(merged, 'orders')).toHaveLength(3);
    expect(readersAndWriters(merged, 'orders@222')).toHaveLength(1);
  });

  test('one app deployed to two regions is two pipelines', () => {
    const deployed = (region) => [graphOf([stage('a', 'a/Write', { region }), topic('orders', { region })])];
    expect(arrows(applicationView(mergeTopologies(deployed('eu'), deployed('us'))))).toEqual([
      'a@eu > orders@eu',
      'a@us > orders@us',
    ]);
  });

  test('the result does not depend on order or repetition, and survives saving', () => {
    const place = fc.constantFrom({}, one, two, { region: 'eu' }, { ...one, region: 'us' });
    const description = fc
      .tuple(fc.constantFrom(reads, writes), fc.constantFrom('a', 'b', 'c'), place)
      .map(([make, app, where]) => make(app, where));
    const property = fc.property(fc.array(description), (descriptions) => {
      const merged = mergeTopologies(...descriptions);
      expect(JSON.stringify(mergeTopologies(...descriptions.toReversed(), ...descriptions))).toBe(
        JSON.stringify(merged),
      );
      expect(mergeTopologies(parseTopology(JSON.stringify(merged)))).toEqual(merged);
    });
    fc.assert(property, { seed: 7 });
  });
});

describe('views', () => {
  const [input, inner, shared, output] = ['in', 'inner', 'shared', 'out'].map((name) => topic(name));
  const [merge, last] = [stage('a', 'KSTREAM-MERGE-a3'), stage('a', 'a3')];
  const graphs = [
    graphOf([input, stage('a', 'a1'), inner, stage('a', 'a2'), shared, merge, last, output], [input, merge]),
    graphOf([shared, stage('b', 'b1')]),
  ];

  test('the view of applications hides only the topics that are private to one', () => {
    expect(arrows(applicationView(graphs))).toEqual(['a > out', 'a > shared', 'in > a', 'shared > a', 'shared > b']);
  });

  test('readers are found behind merges', () => {
    const [{ writers, readers }] = readersAndWriters(graphs, 'shared');
    expect([writers, readers].map((nodes) => nodes.map(({ name }) => name))).toEqual([['a2'], ['a3', 'b1']]);
  });
});

test('each loop found is real, and none is left once they are taken out', () => {
  const nodes = [...'abcdefgh'].map((name) => topic(name));
  const pairs = fc.array(fc.tuple(fc.constantFrom(...nodes), fc.constantFrom(...nodes)), { maxLength: 14 });
  const property = fc.property(pairs, (edges) => {
    const loops = findLoops(networkOf(graphOf(...edges)));
    for (const loop of loops) {
      for (const [index, to] of loop.entries()) expect(edges).toContainEqual([loop.at(index - 1), to]);
    }
    let rest = edges.filter((edge) => !edge.some((node) => loops.flat().includes(node)));
    for (const _ of nodes) rest = rest.filter(([from], _index, all) => all.some(([, to]) => to === from));
    expect(rest).toEqual([]);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a chain far deeper than the call stack is handled by every step', () => {
  const chain = (prefix) =>
    Array.from({ length: 20_000 }, (_, index) => ({ id: `${index}`, type: 'processor', name: prefix + index }));
  expect(collapseMerges(graphOf(chain('KSTREAM-MERGE-'))).nodes).toHaveLength(1);
  const nodes = chain('step');
  const ring = graphOf([...nodes, nodes[0]]);
  expect(findLoops(networkOf(ring))[0]).toHaveLength(20_000);
  expect(toMermaid([ring]).match(/-->/g)).toHaveLength(20_000);
  expect(toDot(mergeTopologies([ring])).match(/ -> /g)).toHaveLength(20_000);
});

describe('reading a saved description', () => {
  const good = graphOf([topic('orders'), stage('a', 'Read')]);

  test.each([
    ['', /a\.json cannot be read as the JSON.*Unexpected end/],
    [{ Resources: {} }, 'the top level must be a list'],
    [[null], '[0] must be an object'],
    [[{ ...good, nodes: undefined }], '[0].nodes must be a list'],
    [[{ ...good, nodes: [{ id: 'x', type: 'topic' }] }], '[0].nodes[0].name is missing'],
    [[{ ...good, nodes: [topic('x', { account: 1 })] }], '[0].nodes[0].account must be a string'],
    [[{ ...good, nodes: [{ ...topic('x'), type: 'tropic' }] }], '[0].nodes[0].type must be one of source,'],
    [[{ ...good, nodes: [topic('orders')] }], '[0].edges[0].to-id is not the id of a node'],
    [[{ ...good, format: 2 }], 'upgrade Tailrace'],
  ])('names what is wrong with %j', (value, message) => {
    expect(() => parseTopology(value && JSON.stringify(value), 'a.json')).toThrow(message);
  });

  test("takes jackdaw's own, which has none of our extra keys", () => {
    const nodes = good.nodes.map(({ id, type, name }) => ({ id, type, name }));
    const merged = mergeTopologies(parseTopology(JSON.stringify([{ ...good, nodes }])));
    expect(merged[0].nodes).toEqual(nodes.toReversed());
  });
});
