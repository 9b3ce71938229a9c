import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { handler } from '../../../lambda/handlers/start-time';

const OldTable = randomUUID();
let answer: unknown;
const server = createServer(async (request, response) => {
  answer = await json(request);
  response.end();
});

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await new DynamoDBClient().send(
    new CreateTableCommand({
      TableName: OldTable,
      BillingMode: 'PAY_PER_REQUEST',
      KeySchema: [{ AttributeName: 'leaseKey', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'leaseKey', AttributeType: 'S' }],
    }),
  );
});
afterAll(() => server.close().closeAllConnections());

async function answerTo(RequestType, ResourceProperties) {
  const ResponseURL = `http://127.0.0.1:${server.address().port}`;
  await handler({ RequestType, ResourceProperties, ResponseURL, PhysicalResourceId: '500' });
  return answer;
}

test.each([
  ['an old table means the oldest record', 'Create', { OldTable, Time: '700' }, '1'],
  ['without one, the given time holds', 'Create', { OldTable: 'missing', Time: '700' }, '700'],
  ['with no time either, it is now', 'Create', { OldTable: 'missing' }, expect.stringMatching(/^\d{10}$/)],
  ['an update changes nothing', 'Update', { OldTable, Time: '700' }, '500'],
])('%s', async (_, type, properties, PhysicalResourceId) => {
  expect(await answerTo(type, properties)).toEqual({ Status: 'SUCCESS', PhysicalResourceId });
});

test('a table that cannot be looked up fails the deployment', async () => {
  const Reason = expect.stringMatching(/^Cannot look for table \?/);
  expect(await answerTo('Create', { OldTable: '?' })).toMatchObject({ Status: 'FAILED', Reason });
});
