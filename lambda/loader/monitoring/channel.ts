import { setTimeout as sleep } from 'node:timers/promises';
import { type Clock, MINUTE, SECOND } from '../../aws/clock';
import type { Telemetry } from '../../stage/telemetry';
import { messageOf, type Notice, type NoticeOf, type Send } from './notice';

const PATIENCE = 2 * SECOND;
/** After a wait in vain, nobody waits for that destination for this long. */
const COOL_OFF = 5 * MINUTE;
const MAX_IN_FLIGHT = 10_000;

export interface MonitorServices {
  readonly clock: Clock;
  readonly telemetry: Pick<Telemetry, 'logger'>;
}

export interface Channel {
  post(notice: Notice): void;
  flush(): Promise<void>;
}

/** Sends in the background, so that the destination can neither fail nor slow a load. `connect` runs on first use. */
export function openChannel<Kind extends Notice['kind']>(
  destination: string,
  kinds: readonly Kind[],
  connect: () => Promise<Send<Kind>>,
  { clock, telemetry }: MonitorServices,
): Channel {
  const inFlight = new Set<Promise<void>>();
  let connection: Promise<Send<Kind>> | undefined;
  let waitAgainAt = 0;
  let warnAgainAt = 0;

  const warn = (reason: unknown): void => {
    if (clock.now() < warnAgainAt) return;
    warnAgainAt = clock.now() + MINUTE;
    telemetry.logger.warn('Monitoring did not get through', { destination, reason: messageOf(reason) });
  };
  const wants = (notice: Notice): notice is NoticeOf<Kind> => kinds.some((kind) => kind === notice.kind);

  return {
    post(notice) {
      if (!wants(notice)) return;
      if (inFlight.size >= MAX_IN_FLIGHT) {
        warn('Too many reports are unanswered');
        return;
      }
      connection ??= connect();
      const sending: Promise<void> = connection
        .then((send) => send(notice))
        .catch(warn)
        .finally(() => inFlight.delete(sending));
      inFlight.add(sending);
    },
    async flush() {
      if (inFlight.size === 0 || clock.now() < waitAgainAt) return;
      // Real time, since the wait is for a real network.
      if (await Promise.race([Promise.all(inFlight), sleep(PATIENCE, false, { ref: false })])) return;
      waitAgainAt = clock.now() + COOL_OFF;
      warn(`No answer within ${PATIENCE} ms`);
    },
  };
}
