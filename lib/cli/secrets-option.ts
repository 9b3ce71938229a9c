import { readFileSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';

/** A file, so that no value is left in the shell's history or the list of processes. */
export function addSecretsOption(command: Command): Command {
  return command.option('--secrets <file>', "a JSON object with a value for each secret's name or ARN", readSecrets);
}

function readSecrets(file: string): Record<string, string> {
  const refuse = (cause: string): never => {
    throw new InvalidArgumentError(`${cause}. It must be a UTF-8 file such as { "my/secret": "value" }.`);
  };
  let secrets: unknown;
  try {
    secrets = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    // The parser's own message quotes the file.
    refuse(error instanceof SyntaxError ? 'It is not JSON' : (error as Error).message);
  }
  if (typeof secrets !== 'object' || secrets === null || Array.isArray(secrets)) refuse('It holds no object');
  const [name] = Object.entries(secrets as object).find(([, value]) => typeof value !== 'string') ?? [];
  return name === undefined ? (secrets as Record<string, string>) : refuse(`The value of "${name}" is not a string`);
}
