// Runs every check. A step that fails becomes a problem, and the steps that do not need it go on.
import { reachable } from '../../base/collections.js';
import { SetupError } from '../../base/errors.js';
import { type Ctest, findCtest } from '../../ctest/executable.js';
import { describePrefix } from '../../discover/layout.js';
import { applyChanges } from '../../environment/changes.js';
import { commonChanges } from '../../environment/common.js';
import { detectGpus } from '../../environment/gpu/gpus.js';
import { compareTests } from '../../model/tests.js';
import {
  type CheckName,
  type SetupProblem,
  type Observation,
  errorProblem,
  fact,
} from '../../preflight/problem.js';
import { resolveTestCommands, mpiLaunchers } from '../../preflight/resolvedCommand.js';
import { checkMpi } from '../../preflight/mpi.js';
import type { Context } from '../../process/context.js';
import { findSelectionProblems } from '../../suite/selectionProblems.js';
import { loadSuite } from '../../suite/load.js';
import type { Request } from '../../suite/request.js';
import { type Component, type Setup, setUp } from '../../suite/setup.js';
import type { LoadedComponent } from '../../suite/suite.js';
import { count } from '../../text/phrases.js';
import { checkBuildPaths } from './buildPaths.js';
import { checkCommands } from './commands.js';
import { checkDepends } from './depends.js';
import { checkSubdirs, checkWritable } from './folders.js';
import { checkLibraries } from './libraries.js';
import { checkFilters, checkGpus, checkSettings } from './machine.js';
import { checkPassPatterns } from './patterns.js';
import { checkInterpreters } from './python.js';
import { checkRuntime } from './runtime.js';
import { InstallPaths } from './installPaths.js';

export interface Section {
  /** Absent for the machine and the prefix. */
  component?: { name: string; payload: string };
  observations: Observation[];
}

export interface DoctorReport {
  prefix?: string;
  sections: Section[];
}

export async function examine(
  request: Request,
  requireGpu: boolean,
  context: Context,
): Promise<DoctorReport> {
  const machine: Observation[] = [];
  const sections: Section[] = [{ observations: machine }];
  const setup = await runStep('prefix', 'Pass --rocm-path or --ctest-dir.', machine, () =>
    setUp({ ...request, preflight: true }, context, (component, { message }) => {
      const remedy = 'Install what the profile’s environment needs, or correct the profile.';
      sections.push({ component, observations: [messageToProblem('environment', message, remedy)] });
    }),
  );
  const prefix = setup?.prefix;
  if (prefix !== undefined) machine.push(fact('prefix', describePrefix(prefix)));
  for (const omission of setup?.omissions ?? [])
    machine.push({
      ...messageToProblem('prefix', omission, 'Give this user access to all of the prefix.'),
      severity: 'warning',
    });

  const env = setup?.env ?? applyChanges(context.env, commonChanges(undefined, context.env));
  const ctest = await runStep('ctest', 'Repair it, or put another ctest first on PATH.', machine, () =>
    findCtest(env, context.supervisor),
  );
  if (ctest) machine.push(fact('ctest', `${ctest.file} is version ${ctest.version}`));
  const needed = setup?.components.some(({ rules }) => rules.needsGpu !== false) ?? true;
  const allocation = setup?.allocation ?? (await detectGpus(env, context));
  machine.push(...checkGpus(allocation, context.env, { needed, required: requireGpu }));
  machine.push(...(await checkFilters(allocation, env, context)));
  machine.push(
    ...(await checkRuntime(allocation, { env, needed: needed || requireGpu }, context.supervisor)),
  );
  if (!setup) return { sections };
  machine.push(...checkSettings(setup, context));

  const components: LoadedComponent[] = [];
  for (const component of setup.components) {
    const observations: Observation[] = [];
    sections.push({ component, observations });
    const loaded = ctest && (await load(component, { setup, ctest, observations }, context));
    if (loaded) components.push(loaded);
    observations.push(...(await checkComponent(component, loaded, setup, context)));
  }
  // A test that seems to be absent may be in a payload that did not load.
  if (components.length === sections.length - 1) {
    for (const gap of findSelectionProblems({ ...setup, components, omissions: [] }))
      machine.push(
        errorProblem('selection', gap, 'Change the tier or the filters; "list --why" shows their effect.'),
      );
  }
  return { prefix, sections };
}

async function load(
  component: Component,
  { setup, ctest, observations }: { setup: Setup; ctest: Ctest; observations: Observation[] },
  context: Context,
): Promise<LoadedComponent | undefined> {
  const remedy = `Correct what ${component.fromSource ? 'is wrong with the source' : 'ctest complains of'}, or install the payload again.`;
  const suite = await runStep('payload', remedy, observations, () =>
    loadSuite({ ...setup, components: [component] }, ctest, context, {
      isPartOfPool: setup.components.length > 1,
    }),
  );
  const [loaded] = suite?.components ?? [];
  if (loaded)
    observations.push(
      fact(
        'payload',
        `${loaded.selected.length} of ${count(loaded.tests.length, 'test')} selected (${setup.tier})`,
      ),
    );
  return loaded;
}

/** Without a listing there are no tests to look at, but the payload's files and the profile's needs remain. */
async function checkComponent(
  component: Component,
  loaded: LoadedComponent | undefined,
  { prefix }: Setup,
  { supervisor }: Context,
): Promise<Observation[]> {
  const install = new InstallPaths(component, prefix, component.fromSource ? loaded?.linked.folders : []);
  const running = reachable(loaded?.selected ?? [], (test) => loaded?.relations.required(test) ?? []);
  const tests = [...running].filter(({ disabled }) => !disabled).sort(compareTests);
  const commands = resolveTestCommands(tests, component);
  const probed = await Promise.all([
    checkLibraries(commands, install, supervisor),
    checkInterpreters(component, commands, supervisor),
    checkMpi(component, supervisor, mpiLaunchers(commands)),
  ]);
  return [
    ...checkSubdirs(loaded?.target.payload ?? component.payload),
    ...(loaded ? checkCommands(commands, loaded.relations, install) : []),
    ...checkBuildPaths(commands, install),
    ...checkWritable(component, tests),
    ...probed.flat(),
    ...checkPassPatterns(tests),
    ...(loaded ? checkDepends(loaded, running) : []),
  ];
}

async function runStep<T>(
  check: CheckName,
  remedy: string,
  observations: Observation[],
  step: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    observations.push(messageToProblem(check, error.message, remedy));
    return undefined;
  }
}

/** Splits off a one-line message's last sentence, which is usually its remedy. */
function messageToProblem(check: CheckName, message: string, fallbackRemedy: string): SetupProblem {
  const [, cause = message, remedy = fallbackRemedy] = /^(.*)\. ([A-Z].*\.)$/.exec(message) ?? [];
  return errorProblem(check, cause, remedy);
}
