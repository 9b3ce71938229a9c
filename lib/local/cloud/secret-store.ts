import { errorReply, jsonReply, type Middleware } from './gateway';

/** Answers the reading of a secret or a parameter with the values that the user has supplied. */
export function secretStore(secrets: Readonly<Record<string, string>> = {}): Middleware {
  return async (request, next) => {
    const isSecret = request.service === 'secretsmanager' && request.action === 'GetSecretValue';
    if (!isSecret && !(request.service === 'ssm' && request.action === 'GetParameter')) return next(request);
    const { SecretId, Name = SecretId } = JSON.parse(request.body.toString());
    if (!Object.hasOwn(secrets, Name)) {
      const type = isSecret ? 'ResourceNotFoundException' : 'ParameterNotFound';
      return errorReply(400, type, `On this machine, give "${Name}" a value in the file that --secrets names`);
    }
    const Value = secrets[Name];
    return jsonReply(200, isSecret ? { Name, SecretString: Value } : { Parameter: { Name, Value } });
  };
}
