import { startEmulators } from '../../lib/local/emulators';
import { localEnvironment } from '../../lib/local/environment';

process.on('disconnect', () => process.exit());
startEmulators().then(({ endpoint }) => process.send(localEnvironment(endpoint)));
