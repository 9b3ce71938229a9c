import { printable } from '../../operations/terminal';

const REDRAW_EVERY = 250;
const CLEAR_LINE = '\r\u001b[K';

/** Lines for the user and, on a terminal, one line of progress under them. */
export class Screen {
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly out: NodeJS.WritableStream,
    private readonly err: NodeJS.WritableStream & { readonly isTTY?: boolean; readonly columns?: number },
  ) {}

  print(...lines: string[]): void {
    if (this.#timer) this.err.write(CLEAR_LINE);
    this.out.write(lines.map((line) => `${line}\n`).join(''));
  }

  /** With no argument, it clears the line. */
  progress(describe?: () => string): void {
    if (!this.err.isTTY) return;
    clearInterval(this.#timer);
    const draw = (): unknown =>
      this.err.write(CLEAR_LINE + printable(describe?.() ?? '').slice(0, (this.err.columns || 80) - 1));
    this.#timer = describe && setInterval(draw, REDRAW_EVERY);
    draw();
  }
}
