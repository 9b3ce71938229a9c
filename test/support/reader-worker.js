// A reader that a test can kill. It reports each batch before the batch counts as consumed.
const { StreamReader } = require('../../dist/cjs/runtime.js');

const reader = new StreamReader(JSON.parse(process.argv[2]));
reader.on('data', ({ records }) => {
  const numbers = records.map(({ data }) => data.n);
  return new Promise((resolve) => setTimeout(() => process.send(numbers, resolve), 20));
});
// With nothing left to do, the process must end by itself.
process.on('message', () => reader.stopConsumer().then(() => process.disconnect()));
reader.startConsumer();
