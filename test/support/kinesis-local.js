// kinesis-local would listen on every interface, on fixed ports. This keeps it to loopback, on free ones.
const { Server } = require('node:net');

const PLAIN_PORT = 4568;
const { listen } = Server.prototype;
Server.prototype.listen = function (wanted, ...rest) {
  if ((wanted.port ?? wanted) === PLAIN_PORT) this.once('listening', () => process.send(this.address()));
  const callbacks = rest.filter((value) => typeof value === 'function');
  return listen.call(this, 0, '127.0.0.1', ...callbacks);
};
process.on('disconnect', () => process.exit());

Object.assign(process.env, {
  KINESIS_MOCK_CERT_PATH: require.resolve('kinesis-local/server.json'),
  LOG_LEVEL: 'ERROR',
  CREATE_STREAM_DURATION: '10ms',
  REGISTER_STREAM_CONSUMER_DURATION: '100ms',
  DEREGISTER_STREAM_CONSUMER_DURATION: '10ms',
});
require('kinesis-local/main.js');
