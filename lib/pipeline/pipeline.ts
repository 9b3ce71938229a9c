import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { Stream, type StreamProps } from '../stream/stream';
import { Workspace, type WorkspaceProps } from './workspace';

export type PipelineProps = WorkspaceProps;

/** A group of streams and stages that share a state table, a work bucket, an alarm topic and settings. */
export class Pipeline extends Construct {
  readonly workspace: Workspace;
  readonly stateTable: ITable;
  /** Holds buffered records, dead letters and large items. */
  readonly workBucket: IBucket;
  readonly alarmTopic: ITopic;

  constructor(scope: Construct, id: string, props: PipelineProps = {}) {
    super(scope, id);
    this.workspace = new Workspace(this, props);
    this.stateTable = this.workspace.stateTable;
    this.workBucket = this.workspace.workBucket;
    this.alarmTopic = this.workspace.alarmTopic;
  }

  addStream(id: string, props?: StreamProps): Stream {
    return new Stream(this, id, props);
  }
}
