// Identifies the MPI compiler wrapper and launcher by their version output, since their names and folders can mislead.
import { dirname } from 'node:path';
import { unique } from '../base/collections.js';
import { findOnPath, isExecutable } from '../base/files.js';
import type { MpiNeeds } from '../discover/profile/schema.js';
import { type Captured, capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import type { Component } from '../suite/setup.js';
import { type SetupProblem, type Observation, errorProblem, fact, warningProblem } from './problem.js';

type Implementation = NonNullable<MpiNeeds['implementation']>;

interface Banner {
  name: string;
  /** The capture group is the version. */
  pattern: RegExp;
  /** For a wrapper, its own implementation. For a launcher, the implementations whose programs it can start. */
  serves: readonly Implementation[];
}

interface MpiLibrary extends Banner {
  file: string;
  version: string;
}

const TIMEOUT_SECONDS = 10;
const INTEL = /Intel\(R\) MPI Library\D*([\d.]*\d)/;

const WRAPPER = {
  // Open MPI's wrapper takes the first flag, and wrappers derived from MPICH's take the second.
  versionFlags: ['--showme:version', '-v'],
  banners: [
    { name: 'Open MPI', pattern: /: Open MPI (\d[\w.]*)/, serves: ['openmpi'] },
    { name: 'MVAPICH', pattern: / for MVAPICH\S* version (\d[\w.]*)/, serves: ['mvapich'] },
    { name: 'MPICH', pattern: / for MPICH2? version (\d[\w.]*)/, serves: ['mpich'] },
    { name: 'Intel MPI', pattern: INTEL, serves: ['intel'] },
  ],
} as const;

const LAUNCHER = {
  versionFlags: ['--version'],
  banners: [
    { name: 'Open MPI', pattern: /\((?:Open MPI|OpenRTE)\) (\d[\w.]*)/, serves: ['openmpi'] },
    { name: 'Intel MPI', pattern: INTEL, serves: ['intel', 'mpich'] },
    {
      name: 'Hydra',
      pattern: /HYDRA build details:\s*Version:\s*(\S+)/,
      serves: ['mpich', 'mvapich', 'intel'],
    },
    { name: 'Slurm', pattern: /^slurm\S* (\d[\w.]*)/m, serves: ['openmpi', 'mpich', 'mvapich', 'intel'] },
  ],
} as const;

/** `otherLaunchers` are the launchers in the tests' own commands. Does nothing unless the profile asks for MPI. */
export async function checkMpi(
  { rules, env }: Component,
  supervisor: Supervisor,
  otherLaunchers: readonly string[] = [],
): Promise<Observation[]> {
  const needs = rules.requires?.mpi;
  if (!needs) return [];
  const { wrapper = 'mpicc', launcher = 'mpirun', implementation }: MpiNeeds = needs === true ? {} : needs;
  const locate = (name: string): string | undefined =>
    name.includes('/') ? [name].find(isExecutable) : findOnPath(name, env.PATH);
  // A wrapper passes an unknown flag on to the compiler, which may write a file.
  const cwd = supervisor.makeScratch('mpi');
  const identify = async (
    name: string,
    role: typeof WRAPPER | typeof LAUNCHER,
  ): Promise<MpiLibrary | SetupProblem> => {
    const what = role === WRAPPER ? 'compiler wrapper' : 'launcher';
    const file = locate(name);
    if (file === undefined) {
      const cause = `the tests need MPI, and its ${what} ${name} is not ${name.includes('/') ? 'a program' : 'on their PATH'}`;
      return errorProblem('mpi', cause, 'Install MPI, or load its module.');
    }
    let last: Captured | undefined;
    for (const flag of role.versionFlags) {
      last = await capture(supervisor, { file, args: [flag], env, cwd }, { seconds: TIMEOUT_SECONDS });
      for (const banner of role.banners) {
        const version = banner.pattern.exec(`${last.stdout}\n${last.stderr}`)?.[1];
        if (version !== undefined) return { ...banner, file, version };
      }
    }
    const cause = `cannot tell which MPI the ${what} ${file} belongs to: it ${last?.failureWithOutput ?? ''}`;
    const remedy = 'Check by hand that it works, and that the wrapper and the launcher are of one MPI.';
    // The shell and the loader use these codes for a program that cannot start.
    const broken = [undefined, 126, 127].includes(last?.exitCode);
    return (broken ? errorProblem : warningProblem)('mpi', cause, remedy);
  };

  const launchers = unique([locate(launcher) ?? launcher, ...otherLaunchers]);
  const [compiler, starters] = await Promise.all([
    identify(wrapper, WRAPPER),
    Promise.all(launchers.map((name) => identify(name, LAUNCHER))),
  ]);
  return [
    'cause' in compiler ? compiler : judgeWrapper(compiler, implementation),
    ...starters.map((starter) => {
      if ('cause' in starter) return starter;
      return 'cause' in compiler ? fact('mpi', describe(starter)) : judgeLauncher(starter, compiler);
    }),
  ];
}

function judgeWrapper(wrapper: MpiLibrary, wanted: Implementation | undefined): Observation {
  if (wanted === undefined || wrapper.serves.includes(wanted)) return fact('mpi', describe(wrapper));
  const cause = `the tests need ${wanted}, but ${describe(wrapper)}`;
  return errorProblem('mpi', cause, `Put the bin folder of ${wanted} first on PATH, or load its module.`);
}

function judgeLauncher(launcher: MpiLibrary, wrapper: MpiLibrary): Observation {
  const both = `${describe(wrapper)}, but ${describe(launcher)}`;
  const remedy = `Use the launcher that came with the wrapper: put ${dirname(wrapper.file)} first on PATH, or load only one MPI module.`;
  if (!wrapper.serves.some((implementation) => launcher.serves.includes(implementation)))
    return errorProblem('mpi', `${both}, so each process would take itself for the only rank`, remedy);
  // Only Open MPI and MPICH give their launcher the same version number as their wrapper.
  const comparable = `${wrapper.name} ${launcher.name}`;
  if (['Open MPI Open MPI', 'MPICH Hydra'].includes(comparable) && wrapper.version !== launcher.version)
    return warningProblem('mpi', `${both}, so they come from two installs`, remedy);
  return fact('mpi', `${describe(launcher)}, which matches the wrapper`);
}

function describe({ file, name, version }: MpiLibrary): string {
  return `${file} reports ${name} ${version}`;
}
