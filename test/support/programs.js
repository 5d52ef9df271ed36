// Runs one test's command under its framework's watch, with no ctest and no scheduler in between.
import { buildTestEnvironment } from '../../dist/ctest/testVariables.js';
import { createProgram } from '../../dist/frameworks/index.js';
import { Supervisor } from '../../dist/process/supervisor.js';
import { PATIENCE_SECONDS } from './cli.js';

/** `fields` are those of a listed test, and `rules` those of its profile. */
export function openProgram(t, box, command, { rules = {}, env = {}, ...fields } = {}) {
  const test = {
    name: 'entry',
    component: 'c',
    command,
    workingDirectory: box.dir,
    labels: [],
    environment: [],
    environmentModifications: [],
    passPatterns: [],
    failPatterns: [],
    skipPatterns: [],
    fixturesSetup: [],
    fixturesCleanup: [],
    willFail: false,
    ...fields,
  };
  const supervisor = new Supervisor(new AbortController().signal);
  t.teardown(() => supervisor.close());
  const launchContext = { env: { PATH: '/usr/bin:/bin', ...box.env, ...env }, supervisor };
  const program = createProgram(test, {
    rules,
    env: launchContext.env,
    seed: 1,
    listSeconds: PATIENCE_SECONDS,
  });

  async function watch(names, { followUp, onStart } = {}) {
    const results = {};
    const listener = {
      started: ({ name }) => onStart?.(name, watching, child),
      finished: (result) => (results[result.name] = result),
    };
    const watching = await program.watch(names && { kind: 'names', names }, listener, {
      ...launchContext,
      followUp,
    });
    const [file, ...args] = watching.command ?? command;
    const all = { ...buildTestEnvironment(test, launchContext.env), ...watching.variables };
    const child = supervisor.start({ file, args, env: all, cwd: box.dir });
    watching.begin?.();
    let output = '';
    const drain = async (stream) => {
      for await (const bytes of stream) {
        output += bytes;
        watching.feed(bytes);
      }
    };
    const [exit] = await Promise.all([child.exit, drain(child.stdout), drain(child.stderr)]);
    const frameworkReport = await watching.end();
    const statuses = Object.fromEntries(Object.values(results).map(({ name, status }) => [name, status]));
    return { ...exit, output, frameworkReport, results, statuses, command: watching.command };
  }
  return { program, watch, list: () => program.list(launchContext, PATIENCE_SECONDS) };
}
