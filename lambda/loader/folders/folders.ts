import { MINUTE } from '../../aws/clock';
import { fieldReader } from '../../format/field';
import type { LoaderConfig } from '../config';
import { type FormatPart, parsePartitionFormat, type TimeToken } from './format';
import { folderText, schemaOf, timeOf } from './values';

/** Where each token stands in ISO text. As in Snowplow's loader, `{yy}` has four digits. */
const SPANS: Record<TimeToken, [number, number]> = {
  yyyy: [0, 4],
  yy: [0, 4],
  mm: [5, 7],
  dd: [8, 10],
  hh: [11, 13],
  minute: [14, 16],
};

type Render = (isoTime: string, data: unknown) => string;

/** Works out each record's folder. */
export class Folders {
  /** Whether `of` needs the record's JSON. */
  readonly readsContent: boolean;
  readonly #renderers: Render[];
  readonly #readTime?: (data: unknown) => unknown;
  #minute = Number.NaN;
  #isoTime = '';
  #folder = '';

  constructor({ partitionFormat, timeField }: Pick<LoaderConfig, 'partitionFormat' | 'timeField'>) {
    const { parts, valueBytes, mistakes } = parsePartitionFormat(partitionFormat);
    // Synthesis cannot check a format that is only known at deployment.
    if (mistakes.length > 0) throw new Error(`partitionFormat is ${partitionFormat}. ${mistakes.join(' ')}`);
    this.#renderers = parts.map((part) => rendererOf(part, valueBytes));
    this.#readTime = timeField === undefined ? undefined : fieldReader(timeField);
    this.readsContent = timeField !== undefined || parts.some(({ kind }) => kind === 'field' || kind === 'schema');
  }

  of(arrivalTime: number, data?: unknown): string {
    const minute = Math.floor((timeOf(this.#readTime?.(data)) ?? arrivalTime) / MINUTE);
    if (minute !== this.#minute) {
      this.#minute = minute;
      this.#isoTime = new Date(minute * MINUTE).toISOString();
    } else if (!this.readsContent) {
      return this.#folder;
    }
    this.#folder = '';
    for (const render of this.#renderers) this.#folder += render(this.#isoTime, data);
    return this.#folder;
  }
}

function rendererOf(part: FormatPart, valueBytes: number): Render {
  switch (part.kind) {
    case 'text':
      return () => part.text;
    case 'time':
      return (isoTime) => isoTime.slice(...SPANS[part.token]);
    case 'schema':
      return (_, data) => folderText(schemaOf(data)[part.token], valueBytes);
    case 'field': {
      const read = fieldReader(part.path);
      return (_, data) => folderText(read(data), valueBytes);
    }
  }
}
