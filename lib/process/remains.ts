// The watchdog loads this file on its own, so it imports no dependency.
import { rmSync } from 'node:fs';
import { type Marks, endProcesses } from '../linux/processes.js';

/** What a supervisor leaves behind. */
export interface Remains {
  marks: Marks;
  scratch: string;
}

export async function removeRemains({ marks, scratch }: Remains): Promise<void> {
  await endProcesses(marks);
  rmSync(scratch, { recursive: true, force: true, maxRetries: 2 });
}
