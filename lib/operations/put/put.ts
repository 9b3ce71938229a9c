import { setTimeout as sleep } from 'node:timers/promises';
import { type OutgoingRecord, UnwritableRecord } from '../../../lambda/producer/writer';
import type { InputLine } from '../../cli/input-lines';
import { counted, messageOf, printLines, type Terminal } from '../terminal';

/** Gives, for each record in order, the error that kept it from being stored. */
export type Send = (records: readonly OutgoingRecord[]) => Promise<(Error | undefined)[]>;

export interface PutJob {
  readonly lines: AsyncIterator<InputLine>;
  /** Throws for a line that has no key. */
  keyOf(bytes: Buffer): string | undefined;
  readonly send: Send;
}

const MAX_BATCH = { lines: 5000, bytes: 4 * 2 ** 20, milliseconds: 100 };

/** Sends lines as they come. A bad line is named and passed over; any other failure ends it. Gives whether all are stored. */
export async function put({ lines, keyOf, send }: PutJob, name: string, { err }: Terminal): Promise<boolean> {
  let stored = 0;
  let refused = 0;
  const refuse = (line: InputLine, error: unknown): Promise<void> => {
    refused++;
    return printLines(err, [`Line ${line.number} was not sent: ${messageOf(error)}`]);
  };
  try {
    for await (const batch of batchesOf(lines)) {
      const records: (InputLine & OutgoingRecord)[] = [];
      for (const line of batch) {
        try {
          records.push({ ...line, partitionKey: keyOf(line.bytes) });
        } catch (error) {
          await refuse(line, error);
        }
      }
      const errors = await send(records);
      const unstored: number[] = [];
      for (const [index, record] of records.entries()) {
        const error = errors[index];
        if (!error) stored++;
        else if (error instanceof UnwritableRecord) await refuse(record, error);
        else unstored.push(record.number);
      }
      const cause = errors.find((error) => error && !(error instanceof UnwritableRecord));
      if (cause) {
        const rest = `Not known to be stored: lines ${ranges(unstored)}. Not sent: any after line ${batch.at(-1)?.number}.`;
        throw new Error(`${messageOf(cause)}\n${rest}`, { cause });
      }
    }
  } finally {
    await printLines(err, [
      `Put ${counted(stored, 'record')} into ${name}${refused ? `, and refused ${counted(refused, 'line')}` : ''}.`,
    ]);
  }
  return refused === 0;
}

/** A batch ends when it is full or the input pauses, so that lines from a live pipe do not wait for more. */
async function* batchesOf(lines: AsyncIterator<InputLine>): AsyncGenerator<InputLine[]> {
  let next = lines.next();
  while (!(await next).done) {
    const pause = sleep(MAX_BATCH.milliseconds);
    const batch: InputLine[] = [];
    let bytes = 0;
    for (;;) {
      // A failure to read is thrown above, once the lines before it have been sent.
      const result = await Promise.race([next.catch(() => undefined), pause]);
      if (!result || result.done || batch.length === MAX_BATCH.lines || bytes >= MAX_BATCH.bytes) break;
      batch.push(result.value);
      bytes += result.value.bytes.length;
      next = lines.next();
    }
    if (batch.length > 0) yield batch;
  }
}

/** As in `3-5, 9`. */
function ranges(numbers: readonly number[]): string {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(', ');
}
