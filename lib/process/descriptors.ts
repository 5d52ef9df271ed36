// Stops a command before it runs out of file descriptors, since the record, the reports and the clean-up need some.
import { readdirSync } from 'node:fs';
import { SetupError, errorCode } from '../base/errors.js';
import { readDescriptorLimit } from '../linux/processes.js';

/** Descriptors kept free for the next child's pipes, and for the files that running tests still make us open. */
const RESERVE = 32;

/** Counting costs a directory listing, so one check is skipped for every this many spare descriptors. */
const SPARE_PER_SKIP = 1024;

let limit: number | undefined;
let skips = 0;

/** Node raises its soft limit to the hard one when it starts, and nothing changes it later. */
function descriptorLimit(): number {
  return (limit ??= readDescriptorLimit() ?? Infinity);
}

export function requireSpareDescriptors(): void {
  if (descriptorLimit() === Infinity || skips-- > 0) return;
  const spare = descriptorLimit() - readdirSync('/proc/self/fd').length;
  if (spare < RESERVE) throw tooFewDescriptors();
  skips = Math.floor(spare / SPARE_PER_SKIP);
}

/** Turns the system's "too many open files" into advice, and leaves any other error as it is. */
export function explainDescriptors(error: unknown): unknown {
  if (errorCode(error) === 'EMFILE') return tooFewDescriptors();
  return errorCode(error) === 'ENFILE'
    ? new SetupError('the machine has too many open files. Raise the kernel setting fs.file-max.')
    : error;
}

function tooFewDescriptors(): SetupError {
  const stated = descriptorLimit() === Infinity ? '' : ` of ${descriptorLimit()}`;
  return new SetupError(
    `the limit${stated} on open files is too low. Raise it (ulimit -n 4096, or --ulimit nofile=4096 for a container), ` +
      'or run fewer tests at a time with --gpus and --parallel.',
  );
}
