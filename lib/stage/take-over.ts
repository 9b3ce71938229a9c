import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { TakeOverConfig } from '../../lambda/shards/config';

/** The checkpoints of the workers that a stage replaces. */
export type TakeOver = { readonly lifionTable: ITable; readonly consumerGroup: string } | { readonly kclTable: ITable };

/** Lets the stage read the old workers' table, and gives its handler's config. */
export function takeOverFrom(stage: IGrantable, takeOver: TakeOver): TakeOverConfig {
  const table = 'kclTable' in takeOver ? takeOver.kclTable : takeOver.lifionTable;
  table.encryptionKey?.grantDecrypt(stage);
  Grant.addToPrincipal({ grantee: stage, actions: ['dynamodb:GetItem'], resourceArns: [table.tableArn] });
  return 'kclTable' in takeOver
    ? { from: 'kcl', table: table.tableName }
    : { from: 'lifion', table: table.tableName, consumerGroup: takeOver.consumerGroup };
}
