const { fork } = require('node:child_process');
const { once } = require('node:events');

module.exports = async () => {
  globalThis.emulators = fork(`${__dirname}/serve-emulators.ts`, { execArgv: ['--import', 'tsx'] });
  const [environment] = await once(globalThis.emulators, 'message');
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  Object.assign(process.env, environment);
};
