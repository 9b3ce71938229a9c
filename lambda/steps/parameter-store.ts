import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { clientConfig } from '../aws/connection';

export async function readParameter(Name: string): Promise<string | undefined> {
  const command = new GetParameterCommand({ Name, WithDecryption: true });
  return (await new SSMClient(clientConfig({})).send(command)).Parameter?.Value;
}
