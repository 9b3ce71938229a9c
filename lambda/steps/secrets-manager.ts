import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { clientConfig } from '../aws/connection';

export async function readSecret(SecretId: string): Promise<string | undefined> {
  // A secret is served only in its own region.
  const region = SecretId.split(':')[3];
  const client = new SecretsManagerClient(clientConfig(region ? { region } : {}));
  return (await client.send(new GetSecretValueCommand({ SecretId }))).SecretString;
}
