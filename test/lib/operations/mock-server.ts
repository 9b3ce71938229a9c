import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

/** A JSON service on loopback. `answer` gives `{ status, headers, body }`, or nothing to drop the connection. */
export async function mockServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ url: request.url, headers: request.headers, body });
    const reply = await answer(body);
    if (reply) response.writeHead(reply.status ?? 200, reply.headers).end(JSON.stringify(reply.body));
    else request.socket.destroy();
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { endpoint: `http://127.0.0.1:${server.address().port}`, requests };
}
