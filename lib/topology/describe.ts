import { Stack } from 'aws-cdk-lib';
import * as kinesis from 'aws-cdk-lib/aws-kinesis';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct, type IConstruct } from 'constructs';
import type { Stage } from '../stage/stage';
import type { Stream } from '../stream/stream';
import { identify } from './combine';
import { createNode, groupBy, type TopologyGraph, type TopologyNode } from './graph';
import { MERGE_PREFIX } from './merges';
import { graphsOf, type Link, type Network, rewire } from './network';
import { bucketNode, pathOf, placeOf, queueNode, stageNode, streamNode } from './nodes';
import { type Access, accesses, isStage, isStreamConstruct, stores } from './registry';

/** What some kinds of stage have beside their streams. */
interface StageEnds {
  readonly queue?: IQueue;
  readonly bucket?: IBucket;
  readonly routes?: Readonly<Record<string, Stream>>;
}

/** The streams and stages under `scope`, and what they touch, as one graph for each connected part. */
export function describeTopology(scope: IConstruct): TopologyGraph[] {
  return graphsOf(new Survey(scope).network);
}

/** One walk over the constructs. */
export class Survey {
  readonly stages: readonly Stage[];
  readonly streams: readonly Stream[];
  readonly network: Network;
  readonly #links: Link[] = [];
  readonly #nodes = new Map<Stage | Stream, TopologyNode>();
  readonly #identities: Map<TopologyNode, TopologyNode>;
  /** Streams by ARN, which finds the original of one that is imported by a token. */
  readonly #originals: Map<string, kinesis.IStream>;

  constructor(scope: IConstruct) {
    const constructs = scope.node.findAll();
    this.stages = constructs.filter(isStage);
    this.streams = constructs.filter(isStreamConstruct);
    const created = scope.node.root.node.findAll().filter((construct) => construct instanceof kinesis.Stream);
    this.#originals = new Map(created.map((stream) => [stream.streamArn, stream]));

    for (const stage of this.stages) this.#addStage(stage);
    for (const construct of constructs) this.#addStore(construct);
    this.#addGrantees(constructs);

    const nodes = [...this.#nodes.values(), ...this.#links.flatMap(({ from, to }) => [from, to])];
    this.#identities = identify([...new Set(nodes)]);
    this.network = rewire({ nodes, links: this.#links }, this.#identities);
  }

  /** The node that stands for the construct in `network`. */
  nodeOf(member: Stage | Stream): TopologyNode {
    const mention = this.#mention(member);
    return this.#identities.get(mention) ?? mention;
  }

  #mention(member: Stage | Stream): TopologyNode {
    const node = this.#nodes.get(member) ?? this.#createNode(member);
    this.#nodes.set(member, node);
    return node;
  }

  #createNode(member: Stage | Stream): TopologyNode {
    if (isStage(member)) {
      const type = member.inputs.length === 0 ? 'source' : member.kind === 'loader' ? 'sink' : 'processor';
      return stageNode(member, { type });
    }
    const { stream } = member;
    if (!this.#originals.has(stream.streamArn)) this.#originals.set(stream.streamArn, stream);
    return streamNode(this.#originals.get(stream.streamArn) ?? stream);
  }

  #link(from: TopologyNode, to: TopologyNode, route?: string): void {
    this.#links.push({ from, to, route });
  }

  #addStage(stage: Stage & StageEnds): void {
    const node = this.#mention(stage);
    const inputs = stage.inputs.map((stream) => this.#mention(stream));
    const isMerging = inputs.length > 1;
    const entry = isMerging
      ? stageNode(stage, { type: 'processor', kind: 'merge', name: `${MERGE_PREFIX}-${node.name}`, label: undefined })
      : node;
    for (const input of inputs) this.#link(input, entry);
    if (isMerging) this.#link(entry, node);

    const routes = groupBy(Object.entries(stage.routes ?? {}), ([, stream]) => stream);
    for (const stream of stage.outputs) {
      const names = routes.get(stream)?.map(([name]) => name);
      this.#link(node, this.#mention(stream), names?.join(', '));
    }
    if (stage.queue) this.#link(queueNode(stage.queue), node);
    if (stage.bucket) this.#link(node, bucketNode(stage.bucket));
    if (stage.kind !== 'queueSource') {
      const name = `localstore-${node.name}`;
      this.#link(node, stageNode(stage, { type: 'store', kind: 'checkpoints', name, label: undefined }));
    }
  }

  #addStore(resource: IConstruct): void {
    const { usedBy = [], filledBy } = stores.get(resource) ?? {};
    const keeper = filledBy ?? usedBy[0];
    if (!keeper) return;
    const store = stageNode(keeper, {
      type: 'store',
      kind: filledBy ? 'globalStore' : 'store',
      name: `${filledBy ? 'globalstore' : 'localstore'}-${pathOf(resource)}`,
      label: resource.node.id,
    });
    if (filledBy) this.#link(this.#mention(filledBy), store);
    for (const stage of usedBy.filter((user) => user !== filledBy)) {
      if (filledBy) this.#link(store, this.#mention(stage));
      else this.#link(this.#mention(stage), store);
    }
  }

  /** Adds the reading and writing that users' own code does, known by grants and event source mappings. */
  #addGrantees(constructs: readonly IConstruct[]): void {
    const stageOf = new Map<unknown, Stage>();
    for (const stage of constructs[0]?.node.root.node.findAll().filter(isStage) ?? []) {
      stageOf.set(stage, stage).set(stage.function, stage);
    }
    for (const source of this.stages as readonly (Stage & StageEnds)[]) {
      const senders = (accesses.get(source) ?? []).flatMap(({ grantee }) => stageOf.get(grantee) ?? []);
      for (const sender of senders) if (source.queue) this.#link(this.#mention(sender), queueNode(source.queue));
    }
    const mappings = groupBy(
      constructs.filter((construct) => construct instanceof lambda.CfnEventSourceMapping),
      (mapping) => mapping.eventSourceArn,
    );
    for (const stream of this.streams) {
      const topic = this.#mention(stream);
      for (const { direction, grantee } of accesses.get(stream) ?? []) {
        const stage = stageOf.get(grantee);
        if (direction === 'write') this.#link(stage ? this.#mention(stage) : outsider(grantee, 'write', stream), topic);
        else if (!stage?.inputs.includes(stream)) this.#link(topic, outsider(grantee, 'read', stream));
      }
      for (const { node } of mappings.get(stream.stream.streamArn) ?? []) {
        const reader = node.scopes.findLast((scope) => scope instanceof lambda.FunctionBase) ?? node.scope;
        if (!node.scopes.some(isStage)) this.#link(topic, outsider(reader, 'read', stream));
      }
    }
  }
}

/** Reading and writing get a node each: a role that may do both need not pass records from one to the other. */
function outsider(grantee: unknown, direction: Access['direction'], stream: Stream): TopologyNode {
  const [type, kind] = direction === 'read' ? (['sink', 'reader'] as const) : (['source', 'writer'] as const);
  // A bare principal, such as another account, has no name that is sure to be known before deployment.
  const [construct, label] = Construct.isConstruct(grantee) ? [grantee, grantee.node.id] : [stream, 'IAM principal'];
  return createNode({ type, name: `${kind}:${pathOf(construct)}`, kind, label, ...placeOf(Stack.of(construct)) });
}
