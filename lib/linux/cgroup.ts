// Reads the OOM-kill counter of this process's cgroup, v1 or v2.
import { join } from 'node:path';
import { memoize } from '../base/collections.js';
import { isFile, readIfAny } from '../base/files.js';

/** How many processes of our cgroup were killed for lack of memory. Undefined if that cannot be read. */
export function countOomKills(systemRoot: string): number | undefined {
  const file = findOomCounterFile(systemRoot);
  const kills = file === undefined ? undefined : /^oom_kill (\d+)$/m.exec(readIfAny(file) ?? '')?.[1];
  return kills === undefined ? undefined : Number(kills);
}

const findOomCounterFile = memoize((systemRoot: string): string | undefined => {
  const memberships = readIfAny(join(systemRoot, 'proc/self/cgroup')) ?? '';
  const version1 = /^\d+:(?:[^:\n]*,)?memory(?:,[^:\n]*)?:(.*)$/m.exec(memberships)?.[1];
  const path = version1 ?? /^0::(.*)$/m.exec(memberships)?.[1] ?? '/';
  const [mount, file] = version1 === undefined ? ['', 'memory.events'] : ['memory', 'memory.oom_control'];
  // Search upwards: a container may mount its cgroup as the root, and the memory controller may be an ancestor's.
  const steps = path.split('/');
  return steps
    .map((_, up) => join(systemRoot, 'sys/fs/cgroup', mount, ...steps.slice(0, steps.length - up), file))
    .find(isFile);
});
