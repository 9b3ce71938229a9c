import { parentPort, workerData } from 'node:worker_threads';
import { shiftDate } from '../clock';
import { startEmulators } from '../emulators';

// Arrival times and visibility timeouts follow the runner's clock.
shiftDate(() => workerData.skipped[0]);
startEmulators().then(({ endpoint }) => parentPort?.postMessage(endpoint));
