import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { SECOND } from '../../../lambda/aws/clock';
import { builtScript } from '../built-script';
import type { LocalClock } from '../clock';
import { type FunctionError, type InvokeMessage, OUTCOME_MARK, type Outcome } from './protocol';

export interface FunctionDefinition {
  readonly name: string;
  /** The folder of the code that would be deployed. */
  readonly directory: string;
  readonly handler: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly timeoutSeconds: number;
  readonly memorySize: number;
}

export type LineListener = (line: string) => void;

/** A handler that never yields would not notice that the runner has gone. */
const running = new Set<Instance>();
process.once('exit', () => {
  for (const instance of running) instance.kill('The runner stopped');
});

/** One execution environment: a process that takes one event at a time, and can be killed like Lambda's. */
export class Instance {
  isAlive = true;
  readonly #process: ChildProcess;
  #onLine: LineListener = () => {};
  #finish: (outcome: Outcome) => void = () => {};
  #causeOfDeath?: FunctionError;

  constructor(
    private readonly definition: FunctionDefinition,
    private readonly clock: LocalClock,
  ) {
    this.#process = fork(builtScript('function-process'), {
      cwd: definition.directory,
      env: definition.environment,
      execArgv: [`--max-old-space-size=${definition.memorySize}`],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      serialization: 'advanced',
    });
    for (const input of [this.#process.stdout, this.#process.stderr] as Readable[]) {
      createInterface({ input }).on('line', (line) => this.#read(line));
    }
    running.add(this);
    this.#process.on('error', (error) => this.kill(error.message));
    this.#process.on('close', (code, signal) => {
      running.delete(this);
      this.isAlive = false;
      const errorMessage = `The process ended with ${signal ?? `code ${code}`}`;
      this.#finish({ error: this.#causeOfDeath ?? { errorType: 'Runtime.ExitError', errorMessage } });
    });
  }

  invoke(payload: string, onLine: LineListener): Promise<Outcome> {
    const { timeoutSeconds } = this.definition;
    const timer = setTimeout(
      () => this.kill(`Task timed out after ${timeoutSeconds} seconds`, 'Sandbox.Timedout'),
      timeoutSeconds * SECOND,
    );
    const deadline = this.clock.now() + timeoutSeconds * SECOND;
    const message: InvokeMessage = { payload, requestId: randomUUID(), deadline, clockOffset: this.clock.offset };
    this.#onLine = onLine;
    this.#process.send(message);
    return new Promise<Outcome>((resolve) => {
      this.#finish = resolve;
    }).finally(() => clearTimeout(timer));
  }

  kill(errorMessage: string, errorType = 'Runtime.ExitError'): void {
    this.isAlive = false;
    this.#causeOfDeath ??= { errorType, errorMessage };
    this.#process.kill('SIGKILL');
  }

  #read(line: string): void {
    const [text, outcome] = line.split(OUTCOME_MARK);
    if (text) this.#onLine(text);
    // A process that is being killed may have written half of it.
    if (outcome && this.isAlive) this.#finish(JSON.parse(outcome));
  }
}
