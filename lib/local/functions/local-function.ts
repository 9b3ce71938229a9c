import { availableParallelism } from 'node:os';
import type { LocalCloud } from '../cloud/cloud';
import type { AwsRequest } from '../cloud/gateway';
import { LOCAL_REGION, localEnvironment } from '../environment';
import { type FunctionDefinition, Instance, type LineListener } from './instance';
import type { Outcome } from './protocol';

const MAX_INSTANCES = Math.min(4, Math.max(2, availableParallelism()));

/** A function's deployable code, run in as many processes as it needs, up to a few. */
export class LocalFunction {
  /** By access key. Each has its own, which is how a request is traced to it. */
  readonly #instances = new Map<string, Instance>();
  readonly #idle: Instance[] = [];
  readonly #waiting: (() => void)[] = [];
  #running = 0;

  constructor(
    readonly definition: FunctionDefinition,
    private readonly cloud: Pick<LocalCloud, 'endpoint' | 'clock'>,
  ) {}

  /** Never rejects: a throw, a timeout and a crash are outcomes. `payload` is the event as JSON. */
  async invoke(payload: string, onLine: LineListener = () => {}): Promise<Outcome> {
    if (this.#running < MAX_INSTANCES) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const instance = this.#takeInstance();
    const outcome = await instance.invoke(payload, onLine);
    this.#idle.push(instance);
    const next = this.#waiting.shift();
    if (next) next();
    else this.#running--;
    return outcome;
  }

  /** The process that made a request, if it is one of this function's. */
  senderOf({ accessKey }: AwsRequest): Instance | undefined {
    return this.#instances.get(accessKey);
  }

  close(): void {
    for (const instance of this.#instances.values()) instance.kill('The run ended');
  }

  #takeInstance(): Instance {
    const idle = this.#idle.pop();
    if (idle) return idle.isAlive ? idle : this.#takeInstance();
    const accessKey = `${this.definition.name}.${this.#instances.size}`;
    const instance = new Instance({ ...this.definition, environment: this.#environment(accessKey) }, this.cloud.clock);
    this.#instances.set(accessKey, instance);
    return instance;
  }

  /** As in Lambda, a function sees the template's variables and none of the user's. */
  #environment(accessKey: string): Record<string, string> {
    const { name, directory, handler, memorySize, environment } = this.definition;
    const own = Object.entries(environment).filter(([variable]) => !variable.startsWith('AWS_ENDPOINT_URL'));
    return {
      PATH: process.env.PATH ?? '',
      TZ: 'UTC',
      ...Object.fromEntries(own),
      ...localEnvironment(this.cloud.endpoint),
      AWS_ACCESS_KEY_ID: accessKey,
      AWS_DEFAULT_REGION: LOCAL_REGION,
      AWS_LAMBDA_FUNCTION_NAME: name,
      AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(memorySize),
      LAMBDA_TASK_ROOT: directory,
      _HANDLER: handler,
    };
  }
}
