import { onFirstCall } from '../aws/services';
import type { QueueSourceConfig } from '../sources/queue/config';
import { queueSourceLogic } from '../sources/queue/queue-source';
import { stageHandler } from '../stage/handler';

const queues = onFirstCall(async () => (await import('../sources/queue/sqs')).sqsQueues());

export const handler = stageHandler('queueSource', (config: QueueSourceConfig, services) =>
  queueSourceLogic(config, services, queues),
);
