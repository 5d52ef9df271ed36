// The events that rocm_ctest_plugin.py writes.
import { unlessThrown } from '../../base/errors.js';
import type { Supervisor } from '../../process/supervisor.js';
import { EventFile } from '../eventFile.js';

export interface PytestListing {
  names: string[];
  /** For each name, the module or class whose set-up it shares. */
  groups: (string | null)[];
  /** For each name, its markers that begin with `skip-`. */
  skipMarkers: string[][];
  /** Each file that skipped itself as a whole, with its reason. */
  skippedFiles: string[];
  /** The files and folders that pytest searched. */
  paths: string[];
  /** pytest.ini or its like. Empty if there is none. */
  configFile: string;
  /** pytest's settings ask xdist for workers. */
  startsWorkers: boolean;
}

export type PluginEvent = { pid: number } & (
  | { event: 'loaded' | 'began' | 'interrupted' | 'doubtfulEnd' | 'ended' }
  | { event: 'collected'; count: number; skippedFiles: string[] }
  | ({ event: 'listing' } & PytestListing)
  | { event: 'error'; message: string }
  | { event: 'started' | 'timedOut'; name: string }
  | { event: 'failing'; name: string; message: string }
  | {
      event: 'finished';
      name: string;
      status: 'passed' | 'failed' | 'skipped' | 'crashed';
      seconds: number;
      message?: string;
      /** The failure of an attempt that a plugin repeated. */
      earlier?: string;
    }
);

export function openEvents(supervisor: Supervisor, take: (event: PluginEvent) => void): EventFile {
  return new EventFile(supervisor, (line) => {
    // A process that is killed while it writes can tear a line.
    const event = unlessThrown(() => JSON.parse(line) as PluginEvent);
    if (event) take(event);
  });
}
