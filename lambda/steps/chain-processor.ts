import type { RecordProcessor } from '../consumer/processor';
import type { ConsumerState } from '../consumer/state';
import { summarize } from '../dead-letters/dead-letter';
import { hold } from '../shards/hold';
import type { StageServices } from '../stage/handler';
import { OwnedItem } from '../stage/item';
import { type Chain, ChainRunner, stagesOf } from './chain';
import { Lifecycle } from './lifecycle';

const WRITE_BATCH_SIZE = 100;

/** A chain as a consumer runs it. */
export function chainProcessor(chain: Chain, preview = false): RecordProcessor {
  // In a preview the destination is not even started.
  const lifecycle = new Lifecycle(preview ? chain.processors : stagesOf(chain));
  return {
    process: new ChainRunner(chain, lifecycle).process,
    concurrency: chain.destination?.definition.writeBatch && WRITE_BATCH_SIZE,
    async open(services, slot) {
      try {
        await lifecycle.open({ logger: services.telemetry.logger, preview });
      } catch (error) {
        services.telemetry.count('Held');
        // If this fails too, the first error is the one to tell.
        if (slot !== undefined) await noteHold(services, slot, error).catch(() => {});
        throw error;
      }
    },
    close: () => lifecycle.close(),
  };
}

/** Lets `tailrace status` say why the shard is not moving. */
async function noteHold({ state, clock }: StageServices, slot: string, error: unknown): Promise<void> {
  const item = await OwnedItem.read<ConsumerState>(state, slot, {});
  // Another invocation has the shard, and a write would take it away.
  if ((item.state.lease?.until ?? 0) > clock.now()) return;
  await item.tryWrite({ ...item.state, held: hold(item.state.held, clock.now(), summarize(error).message) });
}
