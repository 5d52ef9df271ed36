// Whether the compiled test programs load, and which shared libraries they would get.
import { availableParallelism } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { chunks, groupBy, memoize, unique } from '../../base/collections.js';
import { findOnPath, isDirectory, isExecutable, isFile } from '../../base/files.js';
import { libraryFolders } from '../../environment/common.js';
import { readElfOutline } from '../../linux/elf.js';
import type { Linkage } from '../../linux/ldd.js';
import { readProgramFile } from '../../linux/programFile.js';
import type { Test } from '../../model/tests.js';
import {
  type SetupProblem,
  type Observation,
  errorProblem,
  fact,
  warningProblem,
} from '../../preflight/problem.js';
import type { ResolvedCommand } from '../../preflight/resolvedCommand.js';
import type { Supervisor } from '../../process/supervisor.js';
import { count } from '../../text/phrases.js';
import { truncationProblem, findBinaryFlaw } from './binaries.js';
import { readLinkages } from './linkages.js';
import { type InstallPaths, realPathOrSame } from './installPaths.js';
import { collectProblems } from './collectProblems.js';

/** One test's use of one compiled program. */
interface ProgramUse {
  test: Test;
  program: string;
  searchPath: string;
  /** True if the test's command starts the program. Otherwise it is an argument, and may be only data. */
  isStarted: boolean;
}

const PROGRAMS_PER_CALL = 16;
/** Libraries that belong to a ROCm install wherever they are, even in /usr/lib. */
const RUNTIME = /^lib(amdhip64|hsa-runtime64|amd_comgr)\.so/;

export async function checkLibraries(
  commands: readonly ResolvedCommand[],
  install: InstallPaths,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const host = readElfOutline(process.execPath)?.machine;
  const getFlaw = memoize((program: string) => findBinaryFlaw(program, host));
  const uses = findProgramUses(commands, install);
  const flaws = collectProblems(uses, ({ program, isStarted }) => {
    const flaw = getFlaw(program);
    return flaw && (isStarted || !flaw.isForeign) ? [flaw.problem] : [];
  });
  const loadable = uses.filter(({ program }) => !getFlaw(program));
  return [...flaws, ...(await checkLinkages(loadable, install, supervisor))];
}

async function checkLinkages(
  uses: readonly ProgramUse[],
  install: InstallPaths,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const { env } = install.component;
  if (uses.length === 0) return [];
  const file = findOnPath('ldd', `${env.PATH ?? ''}:/usr/bin:/bin`);
  if (file === undefined) {
    const cause = 'cannot check shared libraries: there is no ldd';
    return [warningProblem('library', cause, 'Install the C library’s tools.')];
  }

  const calls = [...groupBy(uses, ({ searchPath }) => searchPath)].flatMap(([searchPath, same]) =>
    chunks(unique(same.map(({ program }) => program)), PROGRAMS_PER_CALL).map((args) => ({
      searchPath,
      args,
    })),
  );
  const checkLinkage = linkageChecker(install);
  const problems = new Map<string, SetupProblem[]>();
  const work = async (): Promise<void> => {
    for (let call; (call = calls.pop());) {
      const { searchPath, args } = call;
      const ldd = { file, env: { ...env, LD_LIBRARY_PATH: searchPath }, supervisor };
      for (const [program, answer] of await readLinkages(ldd, args))
        problems.set(`${searchPath}\0${program}`, 'severity' in answer ? [answer] : checkLinkage(answer));
    }
  };
  await Promise.all(Array.from({ length: Math.min(8, availableParallelism()) }, work));

  const found = collectProblems(
    uses,
    ({ searchPath, program }) => problems.get(`${searchPath}\0${program}`) ?? [],
  );
  const programs = count(new Set(uses.map(({ program }) => program)).size, 'program');
  return found.length > 0 ? found : [fact('library', `the shared libraries of ${programs} resolve`)];
}

/** A program may also be an argument, of a launcher or a driver script. */
function findProgramUses(commands: readonly ResolvedCommand[], { component }: InstallPaths): ProgramUse[] {
  // $ORIGIN is the folder of the real file when a program runs, but of the given path under ldd.
  const realIfCompiled = memoize((path: string) =>
    isExecutable(path) && readProgramFile(path).isElf ? [realPathOrSame(path)] : [],
  );
  return commands.flatMap(({ test, program, args, variables }) => {
    const cwd = test.workingDirectory;
    const given = ('LD_LIBRARY_PATH' in variables ? variables : component.env).LD_LIBRARY_PATH;
    // Dropping the folders that do not exist lets more tests share one ldd call.
    const searchPath = (given ? given.split(/[:;]/) : [])
      .map((folder) => (folder.startsWith('$') ? folder : resolve(cwd, folder)))
      .filter((folder) => folder.includes('$') || isDirectory(folder))
      .join(':');
    const use = (word: string, isStarted: boolean): ProgramUse[] =>
      realIfCompiled(resolve(cwd, word)).map((real) => ({ test, program: real, searchPath, isStarted }));
    return [
      ...(program.includes('/') ? use(program, true) : []),
      ...args.filter((word) => !word.startsWith('-')).flatMap((word) => use(word, false)),
    ];
  });
}

function linkageChecker(install: InstallPaths): (linkage: Linkage) => SetupProblem[] {
  const checkLibrary = memoize((path: string) => [...checkTruncation(path), ...checkOrigin(path, install)]);
  return ({ found, missing, loaderErrors }) => [
    ...missing.map((name) =>
      errorProblem(
        'library',
        `the shared library ${name} is not found`,
        'Install the package that holds it, or add its folder to LD_LIBRARY_PATH.',
      ),
    ),
    ...loaderErrors.map((objection) =>
      errorProblem(
        'library',
        `the loader refuses a library: ${objection}`,
        'Install the library that the tests were built with.',
      ),
    ),
    ...[...found.values()].flatMap(checkLibrary),
  ];
}

/** The loader maps a library without reading all of it, so ldd accepts a truncated one that will crash the test. */
function checkTruncation(path: string): SetupProblem[] {
  return readElfOutline(path)?.isCutShort ? [truncationProblem('library', `the shared library ${path}`)] : [];
}

function checkOrigin(path: string, install: InstallPaths): SetupProblem[] {
  const { prefix } = install;
  if (prefix === undefined || install.owns(path)) return [];
  const name = basename(path);
  const own = libraryFolders(prefix)
    .map((folder) => join(folder, name))
    .find(isFile);
  if (own !== undefined && realPathOrSame(own) === realPathOrSame(path)) return [];
  const other = install.otherInstall(path);
  const remedy =
    own === undefined
      ? `Install ${name} into ${prefix}, and take the other folder off LD_LIBRARY_PATH.`
      : `Remove the other folder from the program’s RPATH or the test’s LD_LIBRARY_PATH, so that ${own} is loaded.`;
  if (other !== undefined || RUNTIME.test(name)) {
    const where = other === undefined ? '' : ` (${other})`;
    return [errorProblem('library', `${name} resolves to ${path}, in another ROCm install${where}`, remedy)];
  }
  return own === undefined
    ? []
    : [warningProblem('library', `${name} resolves to ${path}, although the prefix has its own`, remedy)];
}
