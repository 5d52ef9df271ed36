// Makes the loader find one file at the path of another, for a program that names a library by its full path.
import { quote } from 'shlex';

/**
 * A shell script that runs `program` with its own arguments, in a mount namespace where each key of `covers`
 * is hidden by its value. No other process sees that, it needs no privilege, and it ends with the last process.
 * The program starts only if every path has been seen to lead to its cover.
 */
export function coveringScript(program: string, covers: ReadonlyMap<string, string>): string {
  const steps = [...covers].flatMap(([hidden, cover]) => [
    `mount --no-mtab --bind ${quote(cover)} ${quote(hidden)}`,
    `[ ${quote(cover)} -ef ${quote(hidden)} ]`,
  ]);
  const inner = [...steps, 'exec "$0" "$@"'].join(' && ');
  // The user keeps their id, since some programs, such as Open MPI, refuse to run as root.
  const unshare = 'unshare --map-current-user --keep-caps --mount';
  return `#!/bin/sh\nexec ${unshare} /bin/sh -c ${quote(inner)} ${quote(program)} "$@"\n`;
}
