export { mergeTopologies } from './combine';
export { describeTopology } from './describe';
export { type TopologyEdge, type TopologyGraph, type TopologyNode, topologyId } from './graph';
export { toDot, toSvg } from './graphviz';
export { collapseMerges } from './merges';
export { toMermaid } from './mermaid';
export { declareStore, type StoreUse } from './registry';
export { parseTopology } from './saved';
export { applicationView, readersAndWriters, type TopicUsers } from './views';
