// Traces which files glibc's loader loads, through LD_DEBUG.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readIfAny } from '../base/files.js';

export interface LoadedFile {
  /** As the loader opened it: symlinks are not resolved, and it may be relative. */
  path: string;
  /** The program or library that asked for it. */
  by?: string;
}

/** Each process that inherits these variables writes its trace to its own file in `folder`, and not to stderr. */
export function traceVariables(folder: string): Record<string, string> {
  return { LD_DEBUG: 'files,libs', LD_DEBUG_OUTPUT: join(folder, 'pid') };
}

/** Empty if no process was traced. */
export function readTraces(folder: string): LoadedFile[] {
  const loads = new Map<string, LoadedFile>();
  for (const file of readdirSync(folder).sort())
    for (const load of parseTrace(readIfAny(join(folder, file)) ?? ''))
      loads.set(`${load.path}\0${load.by ?? ''}`, load);
  return [...loads.values()];
}

/**
 * "calling init" names a library's path, but a process that dies of a missing symbol never gets that far. So
 * the last path tried before "generating link map" counts too.
 */
export function parseTrace(text: string): LoadedFile[] {
  const loads: LoadedFile[] = [];
  // By pid, since a child writes to its parent's file between fork and exec.
  const searches = new Map<string, { by?: string; tried?: string }>();
  for (const [, pid = '', line = ''] of text.matchAll(/^ *(\d+):\t *(.*)$/gm)) {
    const by = /^file=.* \[\d+\]; {2}(?:needed|dynamically loaded) by (.*) \[\d+\]$/.exec(line)?.[1];
    const tried = /^trying file=(.*)/.exec(line)?.[1];
    const mapped = /^file=(.*) \[\d+\]; {2}generating link map$/.exec(line)?.[1];
    const started = /^calling init: (.+)/.exec(line)?.[1];
    const search = searches.get(pid);
    if (by !== undefined) searches.set(pid, { by });
    else if (tried !== undefined) searches.set(pid, { ...search, tried });
    else if (started !== undefined) loads.push({ path: started });
    else if (mapped !== undefined) {
      const path = mapped.includes('/') ? mapped : search?.tried;
      // Here $ORIGIN is not yet expanded.
      if (path !== undefined && !/^\$\{?ORIGIN/.test(path)) loads.push({ path, by: search?.by });
    }
  }
  return loads;
}
