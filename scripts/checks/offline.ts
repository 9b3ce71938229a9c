import { localEnvironment } from '../../lib/local/environment';

/** Keeps this process and its children away from AWS and the user's credentials. Nothing can listen on port 0. */
export function goOffline(endpoint = 'http://127.0.0.1:0'): void {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  Object.assign(process.env, localEnvironment(endpoint));
}
