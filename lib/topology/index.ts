export { mergeTopologies } from './combine';
export { describeTopology } from './describe';
export { type TopologyEdge, type TopologyGraph, type TopologyNode, topologyId } from './graph';
export { collapseMerges } from './merges';
export { declareStore, type StoreUse } from './registry';
export { parseTopology } from './saved';
