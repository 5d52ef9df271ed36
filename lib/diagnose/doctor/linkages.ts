// Gets an answer from ldd for every program, even if one of them crashes the loader.
import type { Environment } from '../../base/inputs.js';
import { readElfOutline } from '../../linux/elf.js';
import { type Linkage, lastTriedFile, parseLdd } from '../../linux/ldd.js';
import { type SetupProblem, errorProblem, warningProblem } from '../../preflight/problem.js';
import { type Captured, capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import { truncationProblem } from './binaries.js';

interface Ldd {
  file: string;
  env: Environment;
  supervisor: Supervisor;
}

const TIMEOUT_SECONDS = 60;

/** For each program its libraries, or the problem that says why they are not known. */
export async function readLinkages(
  ldd: Ldd,
  programs: readonly string[],
): Promise<Map<string, Linkage | SetupProblem>> {
  const result = await runLdd(ldd, programs);
  // Exit code 1 is not fatal: ldd gives it for a static program too.
  if (result.exitCode !== 0 && result.exitCode !== 1)
    return new Map(programs.map((program) => [program, unchecked(ldd, result)]));

  const answers = new Map<string, Linkage | SetupProblem>();
  for (const [program, linkage] of parseLdd(result.stdout, programs)) {
    const isSilent = linkage.found.size + linkage.missing.length + linkage.loaderErrors.length === 0;
    if (result.exitCode === 0 || !isSilent || (programs.length === 1 && isStatic(program)))
      answers.set(program, linkage);
    // The loader crashed on this program, or ldd gave up at an earlier one. Retry it alone.
    else if (programs.length > 1)
      for (const answer of await readLinkages(ldd, [program])) answers.set(...answer);
    else answers.set(program, await explainSilence(ldd, program, result));
  }
  return answers;
}

/** `readElfOutline` does not read a 32-bit program's loader, so such a program counts as static if ldd is silent. */
function isStatic(program: string): boolean {
  return readElfOutline(program)?.loader === undefined;
}

async function explainSilence(ldd: Ldd, program: string, result: Captured): Promise<SetupProblem> {
  if (`${result.stdout}${result.stderr}`.includes('not a dynamic executable')) return unchecked(ldd, result);
  const { stdout } = await runLdd({ ...ldd, env: { ...ldd.env, LD_DEBUG: 'libs' } }, [program]);
  const library = lastTriedFile(stdout);
  if (library !== undefined && readElfOutline(library)?.isCutShort)
    return truncationProblem('library', `the shared library ${library}`);
  const where = library === undefined ? '' : `; the last library that it tried is ${library}`;
  return errorProblem(
    'library',
    `the loader cannot load ${program}${where}: ${ldd.file} ${result.failureWithOutput}`,
    'Install the program and its libraries again.',
  );
}

function runLdd({ file, env, supervisor }: Ldd, programs: readonly string[]): Promise<Captured> {
  // Unset LD_PRELOAD: ldd is a shell script, so the preloaded library would run in its shell.
  const command = { file, args: [...programs], env: { ...env, LD_PRELOAD: undefined, LC_ALL: 'C' } };
  return capture(supervisor, command, { seconds: TIMEOUT_SECONDS });
}

function unchecked({ file }: Ldd, { failureWithOutput }: Captured): SetupProblem {
  return warningProblem(
    'library',
    `cannot check shared libraries: ${file} ${failureWithOutput}`,
    'Run ldd on the programs by hand.',
  );
}
