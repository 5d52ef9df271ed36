// What keeps a compiled program from starting before any library is looked for. ldd reports none of it.
import { statIfAny } from '../../base/files.js';
import { readElfOutline } from '../../linux/elf.js';
import { type CheckName, type SetupProblem, errorProblem } from '../../preflight/problem.js';

/** By `e_machine`. */
const MACHINES = new Map([
  [3, 'x86'],
  [21, 'PowerPC64'],
  [40, 'ARM'],
  [62, 'x86-64'],
  [183, 'AArch64'],
  [224, 'an AMD GPU'],
  [243, 'RISC-V'],
]);
/** The 32-bit programs that a 64-bit processor runs too. */
const ALSO_RUNS = new Map([
  [62, 3],
  [183, 40],
]);

interface BinaryProblem {
  problem: SetupProblem;
  /** Built for another processor, which is fine if the file is only a test's data. */
  isForeign: boolean;
}

/** `host` is the `e_machine` of this machine's programs. */
export function findBinaryFlaw(program: string, host: number | undefined): BinaryProblem | undefined {
  const { machine, loader, isCutShort } = readElfOutline(program) ?? {};
  if (machine !== undefined && host !== undefined && machine !== host && machine !== ALSO_RUNS.get(host)) {
    const cause = `the program ${program} is built for ${machineName(machine)}, and this machine is ${machineName(host)}`;
    return {
      problem: errorProblem('command', cause, 'Install the build for this machine.'),
      isForeign: true,
    };
  }
  if (isCutShort)
    return { problem: truncationProblem('command', `the program ${program}`), isForeign: false };
  if (!loader?.startsWith('/') || statIfAny(loader)) return undefined;
  const cause = `the program ${program} needs the ELF loader ${loader}, which does not exist`;
  const remedy = 'Install that loader, or a build that was linked for this system.';
  return { problem: errorProblem('command', cause, remedy), isForeign: false };
}

export function truncationProblem(check: CheckName, subject: string): SetupProblem {
  return errorProblem(
    check,
    `${subject} is cut short`,
    'Install it again, and see that the download is whole and the disk not full.',
  );
}

function machineName(machine: number): string {
  return MACHINES.get(machine) ?? `ELF machine ${machine}`;
}
