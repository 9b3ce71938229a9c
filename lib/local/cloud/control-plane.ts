import { type LocalApp, ofType } from '../app/local-app';
import type { LocalStage } from '../functions/local-stage';
import { type AwsReply, type AwsRequest, errorReply, jsonReply, type Middleware } from './gateway';

/** Answers the two calls by which the other commands find a pipeline and ask a stage to replay. */
export function controlPlane(app: LocalApp, stages: readonly LocalStage[]): Middleware {
  return async (request, next) => {
    if (request.service === 'ssm' && request.action === 'GetParametersByPath') return parametersByPath(app, request);
    const [, name] = (request.service === 'lambda' && request.url.match(/\/functions\/([^/]+)\/invocations/)) || [];
    return name ? invoke(stages, decodeURIComponent(name), request) : next(request);
  };
}

function parametersByPath({ resources }: LocalApp, { body }: AwsRequest): AwsReply {
  const { Path, Recursive } = JSON.parse(body.toString());
  const prefix = String(Path).replace(/\/?$/, '/');
  const Parameters = ofType(resources, 'AWS::SSM::Parameter')
    .filter(({ name }) => name.startsWith(prefix) && (Recursive || !name.includes('/', prefix.length)))
    .map(({ name, properties: { Type, Value } }) => ({ Name: name, Type, Value, Version: 1 }));
  return jsonReply(200, { Parameters });
}

async function invoke(stages: readonly LocalStage[], name: string, { body }: AwsRequest): Promise<AwsReply> {
  const stage = stages.find(({ entry }) => entry.functionName === (name.split(':')[6] ?? name));
  if (!stage) return errorReply(404, 'ResourceNotFoundException', `Function not found: ${name}`);
  const { value = null, error } = await stage.invoke(body.toString() || '{}');
  return error ? jsonReply(200, error, { 'x-amz-function-error': 'Unhandled' }) : jsonReply(200, value);
}
