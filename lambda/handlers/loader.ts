import { awsServices } from '../aws/services';
import type { LoaderConfig } from '../loader/config';
import { createLoader } from '../loader/logic';
import { stageHandler } from '../stage/handler';

export const handler = stageHandler('loader', (config: LoaderConfig, services) => {
  const { destination, badRowsEndpoint } = config;
  const elsewhere = awsServices({ s3: { endpoint: destination.endpoint }, kinesis: { endpoint: badRowsEndpoint } });
  return createLoader(config, {
    ...services,
    fileObjects: destination.endpoint ? elsewhere.objects : undefined,
    badRowStreams: badRowsEndpoint ? elsewhere.streams : undefined,
  });
});
