import { type Clock, SECOND } from '../../../lambda/aws/clock';
import type { ScheduleDefinition } from '../app/local-app';
import type { LocalStage } from '../functions/local-stage';
import { type Driver, Retries } from './driver';

/** A rule that invokes a stage at a fixed rate. Of the ticks that the clock skips, only the last one fires. */
abstract class Schedule implements Driver {
  readonly isBehind = false;
  protected readonly retries = new Retries();
  protected nextTick = 0;

  constructor(
    readonly stage: LocalStage,
    protected readonly definition: ScheduleDefinition,
    protected readonly clock: Clock,
  ) {}

  get isStuck(): boolean {
    return this.retries.isExhausted;
  }

  async step(): Promise<boolean> {
    if (this.isStuck || this.clock.now() < Math.max(this.nextTick, this.retries.notBefore)) return false;
    this.nextTick = this.clock.now() + this.definition.period;
    return this.fire();
  }

  async wakeAt(): Promise<number> {
    if (this.isStuck) return Number.POSITIVE_INFINITY;
    return Math.max(this.nextTick, this.retries.notBefore, await this.dueAt());
  }

  protected abstract fire(): Promise<boolean>;
  /** When there is something for it to do, if ever. */
  protected abstract dueAt(): number | Promise<number>;
}

/** Worth waiting for only while its stage has something left to write. */
export class Sweep extends Schedule {
  constructor(
    stage: LocalStage,
    definition: ScheduleDefinition,
    clock: Clock,
    protected readonly dueAt: () => Promise<number>,
  ) {
    super(stage, definition, clock);
    this.nextTick = clock.now() + definition.period;
  }

  protected async fire(): Promise<boolean> {
    const startedAt = this.clock.now();
    const outcome = await this.stage.invoke(this.definition.input);
    this.retries.record((await this.dueAt()) > startedAt, outcome, this.clock.now());
    return true;
  }
}

/** A custom origin, which is drained once a run of it gives no records. */
export class OriginSchedule extends Schedule {
  #isDrained = false;

  constructor(
    stage: LocalStage,
    definition: ScheduleDefinition,
    clock: Clock,
    /** Whether it should run now, given whether it is drained. */
    private readonly isWanted: (isDrained: boolean) => boolean,
  ) {
    super(stage, definition, clock);
  }

  protected async fire(): Promise<boolean> {
    if (!this.isWanted(this.#isDrained)) return false;
    const outcome = await this.stage.invoke(this.definition.input);
    // A run that finds the lease of a dead one would give no records either.
    const leaseEnd = this.clock.now() + (this.stage.definition.function.timeoutSeconds + 1) * SECOND;
    if (outcome.error) this.nextTick = Math.max(this.nextTick, leaseEnd);
    this.#isDrained = !outcome.error && !outcome.wasDisturbed && outcome.counts.RecordsIn === 0;
    this.retries.record(!outcome.error, outcome, this.clock.now());
    return true;
  }

  protected dueAt(): number {
    return this.isWanted(this.#isDrained) ? 0 : Number.POSITIVE_INFINITY;
  }
}
