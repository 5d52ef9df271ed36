// The watchdog imports this file in a Node process of its own, outside the bundle, so keep its imports few.
import { rmSync } from 'node:fs';
import { type ProcessMarks, endProcesses } from '../linux/processes.js';

/** The processes and the folder that must not outlive a supervisor. */
export interface CleanupTargets {
  marks: ProcessMarks;
  scratch: string;
}

export async function cleanUp({ marks, scratch }: CleanupTargets): Promise<void> {
  await endProcesses(marks);
  rmSync(scratch, { recursive: true, force: true, maxRetries: 2 });
}
