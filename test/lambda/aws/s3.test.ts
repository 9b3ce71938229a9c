import { once } from 'node:events';
import { createServer } from 'node:http';
import { s3Objects } from '../../../lambda/aws/s3';

test('follows a bucket to its own region', async () => {
  const regions = [];
  const server = createServer((request, response) => {
    regions.push(request.headers.authorization.split('/')[2]);
    request.resume();
    if (regions.at(-1) === 'eu-west-1') response.writeHead(200, { etag: '"tag"' }).end();
    else
      response
        .writeHead(301, { 'x-amz-bucket-region': 'eu-west-1' })
        .end('<Error><Code>PermanentRedirect</Code></Error>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const objects = s3Objects({ region: 'us-east-1', endpoint: `http://127.0.0.1:${server.address().port}` });
    expect(await objects.put('bucket', 'key', Buffer.from('a'))).toEqual({ eTag: 'tag' });
    expect(regions).toEqual(['us-east-1', 'eu-west-1']);
  } finally {
    server.close().closeAllConnections();
  }
});
