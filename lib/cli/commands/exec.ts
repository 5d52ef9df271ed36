import { resolve } from 'node:path';
import { SetupError, UsageError } from '../../base/errors.js';
import { findOnPath, isFile } from '../../base/files.js';
import { runBetweenFixtures } from '../../diagnose/exec/fixtures.js';
import { runInForeground } from '../../diagnose/exec/foreground.js';
import { type Test, displayName } from '../../model/tests.js';
import { requireSelection } from '../../suite/selectionProblems.js';
import type { LoadedComponent, Suite } from '../../suite/suite.js';
import { listSome } from '../../text/phrases.js';
import { shellCommand } from '../../text/shell.js';
import type { Invocation } from '../invocation.js';
import { loadRequested, readRequest } from '../request.js';

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, log, terminal, supervisor, divertSignals } = invocation;
  const [name, ...others] = flags.texts('test');
  if (name === undefined || others.length > 0)
    throw new UsageError('exec runs one test: give --test NAME once. "list" shows the names.');
  if ((flags.text('shard') ?? '1/1') !== '1/1')
    throw new UsageError('exec runs no shard: leave out --shard, and choose cases with --case.');
  const request = readRequest(invocation, flags.texts('component'));
  const suite = await loadRequested(invocation, request);
  const { test, component } = onlyTest(suite, name);
  if (test.disabled) throw new SetupError(`${name} is disabled in its payload`);
  if (!test.command) throw new SetupError(`ctest cannot find the program of ${name}. doctor tells more.`);
  const wrapper = findWrapper(flags.texts('--'), component);
  const program = component.getProgram(test);
  const selection = component.narrowed.get(test);
  const context = { env: component.env, supervisor, bare: wrapper.length > 0 };
  if (context.bare)
    await program.findProgram?.(context).catch((error: unknown) => {
      if (!(error instanceof SetupError)) throw error;
      log.warn(`${wrapper[0] ?? ''} gets the test's own command: ${error.message}`);
    });
  const launch = program.select(selection, context);
  const { command = test.command, workingDirectory: cwd = test.workingDirectory, variables } = launch;
  const [file = '', ...args] = [...wrapper, ...command];

  const replaced = { test, component, variables, generatorSeconds: request.listSeconds };
  return runBetweenFixtures(replaced, invocation, async (testEnv) => {
    log.info({ cwd }, `in ${cwd}: ${shellCommand([file, ...args])}`);
    await terminal.flush();
    return runInForeground({ file, args, env: testEnv, cwd }, divertSignals);
  });
}

function onlyTest(suite: Suite, name: string): { test: Test; component: LoadedComponent } {
  requireSelection(suite);
  const found = suite.components.flatMap((component) =>
    component.selected.filter((test) => test.name === name).map((test) => ({ test, component })),
  );
  if (found[0] && found.length === 1) return found[0];
  const names = listSome(found.map(({ test }) => `${displayName(test)} of ${test.component}`));
  throw new UsageError(
    `exec runs one test, but these match: ${names}. Name a component, or add --occurrence.`,
  );
}

/** Makes the wrapper's path absolute: it is relative to our working directory, but starts in the test's. */
function findWrapper([program, ...args]: readonly string[], { env }: LoadedComponent): string[] {
  if (program === undefined) return [];
  const file = program.includes('/') ? resolve(program) : findOnPath(program, env.PATH);
  if (file === undefined || !isFile(file))
    throw new UsageError(`cannot find the program ${program} after --`);
  return [file, ...args];
}
