// Where the command starts. It imports little, so that workers can load beside the rest.

import { needsRestart, restart } from './address-space.js';
import { startEarlyWorkers } from './early-workers.js';
import { logToStderr } from './stderr-console.js';

export async function launch(args: string[], loadMain: () => typeof import('./main.js')): Promise<void> {
  if (needsRestart()) return restart();
  logToStderr();
  startEarlyWorkers(args);
  loadMain().main(args);
}
