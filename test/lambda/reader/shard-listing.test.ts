import { KinesisClient } from '@aws-sdk/client-kinesis';
import { awsServices } from '../../../lambda/aws/services';

test('shards are listed to the last page, with no stream name beside a token', async () => {
  const send = jest
    .spyOn(KinesisClient.prototype, 'send')
    .mockResolvedValueOnce({ Shards: [{ ShardId: 'a' }], NextToken: 'more' })
    .mockResolvedValueOnce({ Shards: [{ ShardId: 'c', ParentShardId: 'a', AdjacentParentShardId: 'b' }] });
  expect(await awsServices().streams.listShards('s')).toMatchObject([
    { shardId: 'a', parents: [] },
    { shardId: 'c', parents: ['a', 'b'] },
  ]);
  expect(send.mock.calls.map(([{ input }]) => input)).toEqual([{ StreamName: 's' }, { NextToken: 'more' }]);
});
