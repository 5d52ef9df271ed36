// Which file system a path lies on.
import { join } from 'node:path';
import { greatest } from '../base/collections.js';
import { isInside, readIfAny } from '../base/files.js';

export interface Mount {
  point: string;
  type: string;
}

/** In mount order. Empty if the mount table cannot be read. */
export function readMounts(systemRoot: string): Mount[] {
  const lines = readIfAny(join(systemRoot, 'proc/self/mounts'))?.split('\n') ?? [];
  return lines.flatMap((line) => {
    const [, point, type] = line.split(' ');
    return point === undefined || type === undefined ? [] : [{ point: unescapeOctal(point), type }];
  });
}

/** `path` must be a real path. Of two mounts at one point, the later hides the earlier. */
export function findMount(path: string, mounts: readonly Mount[]): Mount | undefined {
  const around = mounts.filter(({ point }) => isInside(path, point));
  return greatest(around.reverse(), ({ point }) => point.length);
}

function unescapeOctal(text: string): string {
  return text.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
}
