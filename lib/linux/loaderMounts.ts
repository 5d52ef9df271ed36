// Makes the loader find one file at the path of another, for a program that names a library by its full path.
import { quote } from 'shlex';

/**
 * A shell script that runs `program` with the script's arguments, in a mount namespace where each value of `covers` is
 * bind-mounted over its key. The mounts are private, need no privilege, and end with the last process. The program
 * starts only once every mount is verified.
 */
export function bindMountScript(program: string, covers: ReadonlyMap<string, string>): string {
  const steps = [...covers].flatMap(([hidden, cover]) => [
    `mount --no-mtab --bind ${quote(cover)} ${quote(hidden)}`,
    `[ ${quote(cover)} -ef ${quote(hidden)} ]`,
  ]);
  const inner = [...steps, 'exec "$0" "$@"'].join(' && ');
  // Keep the user's id, since some programs, such as Open MPI, refuse to run as root.
  const unshare = 'unshare --map-current-user --keep-caps --mount';
  return `#!/bin/sh\nexec ${unshare} /bin/sh -c ${quote(inner)} ${quote(program)} "$@"\n`;
}
