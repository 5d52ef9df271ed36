import { join } from 'node:path';
import { readIfAny } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { flagWords } from '../text/shell.js';
import type { Ctest } from './executable.js';

/** A payload, and what it takes to load it. */
export interface LoadTarget {
  ctest: Ctest;
  payload: string;
  env: Environment;
  /** The configuration of a multi-config build tree. */
  buildConfig?: string;
}

export function targetArguments(target: LoadTarget): string[] {
  return flagWords('--build-config', target.buildConfig);
}

/** A build tree's default time-out. ctest never gets the file itself, whose BuildDirectory would redirect it. */
export function readDartTimeout(payload: string): number | undefined {
  const seconds = Number(
    /^TimeOut: *([\d.]+)/m.exec(readIfAny(join(payload, 'DartConfiguration.tcl')) ?? '')?.[1],
  );
  return seconds > 0 ? seconds : undefined;
}
