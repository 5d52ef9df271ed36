// Cleans up after a runner that was killed and so could not do it itself.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { packageRoot } from '../base/package.js';
import type { CleanupTargets } from './cleanup.js';

const CLEANUP_SCRIPT =
  'const [, module, targets] = process.argv; import(module).then((m) => m.cleanUp(JSON.parse(targets)))';

/**
 * Starts a shell that waits on a pipe from us, and returns the function that dismisses it by writing a line. If the
 * pipe closes without a line, we have died, and only then does the shell start Node to clean up.
 */
export function startWatchdog(targets: CleanupTargets): () => Promise<void> {
  const module = pathToFileURL(join(packageRoot, 'dist', 'process', 'cleanup.js')).href;
  // Schedulers signal every process of a job, and the watchdog has to outlast the runner.
  const script = 'trap "" INT TERM HUP; read -r word || exec "$@"';
  const cleanup = [process.execPath, '-e', CLEANUP_SCRIPT, module, JSON.stringify(targets)];
  const shell = execa('/bin/sh', ['-c', script, 'rocm-ctest-watchdog', ...cleanup], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    reject: false,
  });
  return async () => {
    shell.stdin.end('done\n');
    await shell;
  };
}
