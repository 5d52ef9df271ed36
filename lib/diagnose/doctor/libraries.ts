// Asks the loader which shared libraries the test programs would get.
import { availableParallelism } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { chunks, groupBy, unique } from '../../base/collections.js';
import { findOnPath, isDirectory, isExecutable, isFile } from '../../base/files.js';
import { libraryFolders } from '../../environment/common.js';
import { type Linkage, parseLdd } from '../../linux/ldd.js';
import type { Test } from '../../plan/tests.js';
import { capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import { type Finding, type Observation, errorFinding, fact, warningFinding } from '../../suite/finding.js';
import type { Launch } from '../../suite/launch.js';
import { readProgramFile } from '../../suite/programFile.js';
import { count } from '../../text/phrases.js';
import { type Site, realPathIfAny } from './site.js';
import { tally } from './tally.js';

/** One test's use of one compiled program. */
interface Use {
  test: Test;
  program: string;
  searchPath: string;
}

const PROGRAMS_PER_CALL = 16;
const SECONDS = 60;
/** These are ROCm's wherever they lie, also in a distribution's own folders. */
const RUNTIME = /^lib(amdhip64|hsa-runtime64|amd_comgr)\.so/;

export async function checkLibraries(
  launches: readonly Launch[],
  site: Site,
  supervisor: Supervisor,
): Promise<Observation[]> {
  const { env } = site.component;
  const uses = usesOf(launches, site);
  if (uses.length === 0) return [];
  const file = findOnPath('ldd', `${env.PATH ?? ''}:/usr/bin:/bin`);
  if (file === undefined)
    return [
      warningFinding(
        'library',
        'cannot check shared libraries: there is no ldd',
        'Install the C library’s tools.',
      ),
    ];

  const calls = [...groupBy(uses, ({ searchPath }) => searchPath)].flatMap(([searchPath, same]) =>
    chunks(unique(same.map(({ program }) => program)), PROGRAMS_PER_CALL).map((args) => ({
      searchPath,
      args,
    })),
  );
  const judge = linkageJudge(site);
  const findings = new Map<string, Finding[]>();
  const work = async (): Promise<void> => {
    for (let call; (call = calls.pop());) {
      const { searchPath, args } = call;
      // ldd is a shell script, in which a preloaded library would run.
      const command = {
        file,
        args,
        env: { ...env, LD_LIBRARY_PATH: searchPath, LD_PRELOAD: undefined, LC_ALL: 'C' },
      };
      const { stdout, exitCode, complaint } = await capture(supervisor, command, { seconds: SECONDS });
      // It exits 1 for a static program too.
      const failed = exitCode !== 0 && exitCode !== 1;
      const unchecked = warningFinding(
        'library',
        `cannot check shared libraries: ${file} ${complaint}`,
        'Run ldd on the programs by hand.',
      );
      for (const [program, linkage] of parseLdd(stdout, args))
        findings.set(`${searchPath}\0${program}`, failed ? [unchecked] : judge(linkage));
    }
  };
  await Promise.all(Array.from({ length: Math.min(8, availableParallelism()) }, work));

  const problems = tally(uses, ({ searchPath, program }) => findings.get(`${searchPath}\0${program}`) ?? []);
  const programs = count(new Set(uses.map(({ program }) => program)).size, 'program');
  return problems.length > 0 ? problems : [fact('library', `the shared libraries of ${programs} resolve`)];
}

/** A program may also be an argument, of a launcher or a driver script. */
function usesOf(launches: readonly Launch[], { component }: Site): Use[] {
  // $ORIGIN is the folder of the real file when a program runs, but of the given path under ldd.
  const compiled = new Map<string, string[]>();
  const realIfCompiled = (path: string): string[] => {
    const real =
      compiled.get(path) ?? (isExecutable(path) && readProgramFile(path).isElf ? [realPathIfAny(path)] : []);
    compiled.set(path, real);
    return real;
  };
  return launches.flatMap(({ test, program, args, variables }) => {
    const cwd = test.workingDirectory;
    const given = ('LD_LIBRARY_PATH' in variables ? variables : component.env).LD_LIBRARY_PATH;
    // Dropping the folders that do not exist lets more tests share one answer.
    const searchPath = (given ? given.split(/[:;]/) : [])
      .map((folder) => (folder.startsWith('$') ? folder : resolve(cwd, folder)))
      .filter((folder) => folder.includes('$') || isDirectory(folder))
      .join(':');
    const words = [
      ...(program?.includes('/') ? [program] : []),
      ...args.filter((word) => !word.startsWith('-')),
    ];
    return words
      .flatMap((word) => realIfCompiled(resolve(cwd, word)))
      .map((real) => ({ test, program: real, searchPath }));
  });
}

function linkageJudge(site: Site): (linkage: Linkage) => Finding[] {
  const origins = new Map<string, Finding[]>();
  const originOf = (path: string): Finding[] => {
    const findings = origins.get(path) ?? checkOrigin(path, site);
    origins.set(path, findings);
    return findings;
  };
  return ({ found, missing, objections }) => [
    ...missing.map((name) =>
      errorFinding(
        'library',
        `the shared library ${name} is not found`,
        'Install the package that holds it, or add its folder to LD_LIBRARY_PATH.',
      ),
    ),
    ...objections.map((objection) =>
      errorFinding(
        'library',
        `the loader refuses a library: ${objection}`,
        'Install the library that the tests were built with.',
      ),
    ),
    ...[...found.values()].flatMap(originOf),
  ];
}

function checkOrigin(path: string, site: Site): Finding[] {
  const { prefix } = site;
  if (prefix === undefined || site.owns(path)) return [];
  const name = basename(path);
  const own = libraryFolders(prefix)
    .map((folder) => join(folder, name))
    .find(isFile);
  if (own !== undefined && realPathIfAny(own) === realPathIfAny(path)) return [];
  const install = site.otherInstall(path);
  const remedy =
    own === undefined
      ? `Install ${name} into ${prefix}, and take the other folder off LD_LIBRARY_PATH.`
      : `Remove the other folder from the program’s RPATH or the test’s LD_LIBRARY_PATH, so that ${own} is loaded.`;
  if (install !== undefined || RUNTIME.test(name)) {
    const where = install === undefined ? '' : ` (${install})`;
    return [errorFinding('library', `${name} resolves to ${path}, in another ROCm install${where}`, remedy)];
  }
  return own === undefined
    ? []
    : [warningFinding('library', `${name} resolves to ${path}, although the prefix has its own`, remedy)];
}
