import { Duration } from 'aws-cdk-lib';
import { type Rule, Schedule } from 'aws-cdk-lib/aws-events';
import type { Construct } from 'constructs';
import type { OriginConfig } from '../../lambda/sources/origin/config';
import { ON_RECORD_ERROR, type OnRecordError } from '../../lambda/stage/config';
import type { SweepEvent } from '../../lambda/stage/events';
import { Stage, type StageProps } from '../stage/stage';
import { grantState } from '../storage/state-table';
import type { StreamLike } from '../stream/stream';
import { checkChoice, checkRange } from '../validation/problems';
import { checkKeyField } from './checks';

export interface OriginProps extends StageProps {
  /** The file that exports `handler`, made with `origin` or from a stage of `defineOrigin`. */
  readonly entry: string;
  /** The stream to write. */
  readonly to: StreamLike;
  /**
   * When a run starts. It goes on while there are more records and the function has time.
   * @default - every minute
   */
  readonly schedule?: Schedule;
  /**
   * How many records `produce` is asked for at a time.
   * @default 1000
   */
  readonly maxBatchSize?: number;
  /**
   * A dotted path into each record. A record without that value becomes a dead letter.
   * @default - records are spread over the shards, in no order
   */
  readonly partitionKey?: string;
  /**
   * What happens to a record that cannot go into the stream. `discard` loses it, and `stop` keeps the offset before it.
   * @default 'deadLetter'
   */
  readonly onRecordError?: OnRecordError;
}

/** Polls your own code for records on a schedule, and remembers how far it has come. */
export class Origin extends Stage {
  readonly rule: Rule;

  constructor(scope: Construct, id: string, props: OriginProps) {
    super(scope, id, 'origin', props, { entry: props.entry });
    const { schedule = Schedule.rate(Duration.minutes(1)), partitionKey } = props;
    this.rule = this.invokeOn('Schedule', schedule, { tailrace: 'sweep' } satisfies SweepEvent);
    grantState(this, this.workspace.stateTable, this.stageName, 'read', 'write');
    // Lambda tries a failed run twice more within minutes, so this fires on a daily schedule too.
    this.addAlarm('Held', {
      metric: this.metric('Held'),
      above: 1,
      meaning: "The origin's runs keep failing, so its offset is not moving.",
      nextStep: `run "${this.command('status')}" for the offset, the last error and the log group.`,
    });
    checkKeyField(this, partitionKey);
    this.configure<OriginConfig>({
      to: this.writeTo(props.to),
      maxBatchSize: checkRange(this, 'maxBatchSize', props.maxBatchSize, [1, 1_000_000]) ?? 1000,
      partitionKey,
      onRecordError: checkChoice(this, 'onRecordError', props.onRecordError, ON_RECORD_ERROR),
    });
  }
}
