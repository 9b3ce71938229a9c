import { DynamoDBClient, GetItemCommand, paginateScan } from '@aws-sdk/client-dynamodb';
import { type Connection, clientConfig } from '../aws/connection';
import { type Item, NothingToTakeOver, type OldTable } from './old-table';

export function openOldTable(connection: Connection, TableName: string): OldTable {
  const client = new DynamoDBClient(clientConfig(connection));
  const explain = (error: Error): never => {
    if (error.name === 'ResourceNotFoundException') throw new NothingToTakeOver(TableName, 'it does not exist');
    if (error.name === 'ValidationException') throw new NothingToTakeOver(TableName, error.message);
    throw error;
  };
  const scan = async (): Promise<Item[]> => {
    const items: Item[] = [];
    for await (const page of paginateScan({ client }, { TableName, ConsistentRead: true }))
      items.push(...(page.Items ?? []));
    return items;
  };
  return {
    name: TableName,
    get: (Key) =>
      client.send(new GetItemCommand({ TableName, Key, ConsistentRead: true })).then(({ Item }) => Item, explain),
    scan: () => scan().catch(explain),
    close: () => client.destroy(),
  };
}
