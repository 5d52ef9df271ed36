// pytest: our plugin, rocm_ctest_plugin.py, lists, selects and reports the cases.
import { readIfAny } from '../../base/files.js';
import { buildTestEnvironment } from '../../ctest/testVariables.js';
import { sendSignal } from '../../linux/processes.js';
import type { CaseSelection } from '../../model/cases.js';
import type { Framework, TestCommand } from '../framework.js';
import type { CaseListener, Launch, Program, FrameworkReport, LaunchContext, Watch } from '../program.js';
import { listCases } from './collect.js';
import { parseCommand } from './command.js';
import { openEvents } from './events.js';
import {
  type PytestInvocation,
  type PluginOptions,
  hashSeed,
  launchWithPlugin,
  writeNames,
} from './plugin.js';
import { IDENTITY, PytestSummary } from './summary.js';
import { Tracker } from './tracker.js';

export const pytest: Framework = {
  key: 'pytest',
  recognises: ({ words }) => parseCommand(words) !== undefined,
  program: createPytestProgram,
  readSummary: () => new PytestSummary('any'),
};

function createPytestProgram(subject: TestCommand): Program {
  const { test, command, words, assigned } = subject;
  const parsed = parseCommand(words);
  // A driver script passes the plugin on, but may run all its cases when it is asked to list them.
  const takesNames = (subject.rule?.takesFlags ?? parsed !== undefined) && !parsed?.isolated;
  const seeding = hashSeed({ ...buildTestEnvironment(test, subject.env), ...assigned }, subject.seed);
  const groups = new Map<string, string>();
  const invocation = ({ env }: LaunchContext): PytestInvocation => ({
    command,
    words,
    assigned,
    env: { ...buildTestEnvironment(test, env), ...seeding },
  });

  const launch = (
    selection: CaseSelection | undefined,
    context: LaunchContext,
    options: PluginOptions,
  ): Launch => {
    if (parsed?.isolated) return { variables: {} };
    const { supervisor, followUp, cores = Infinity } = context;
    const names = selection?.kind === 'names' ? writeNames(selection.names, supervisor) : undefined;
    const noReport = names !== undefined && followUp;
    const most = Math.min(cores, selection?.kind === 'names' ? selection.names.length : Infinity);
    const workers = most === Infinity ? undefined : Math.max(1, most);
    const launched = launchWithPlugin(
      invocation(context),
      { ...options, names, noReport, workers },
      supervisor,
    );
    return { ...launched, variables: { ...launched.variables, ...seeding } };
  };

  const watch = (
    selection: CaseSelection | undefined,
    listener: CaseListener,
    context: LaunchContext,
  ): Watch => {
    const tracker = new Tracker(listener, parsed !== undefined);
    const summary = new PytestSummary(parsed ? 'one' : 'any');
    const events = openEvents(context.supervisor, (event) => tracker.take(event));
    const conclude = (): FrameworkReport => {
      events.close();
      const [printed, tracked] = [summary.end(), tracker.frameworkReport()];
      // Cases that were asked for by name stay owed if their file now skips itself.
      if (tracked && !summary.lostEvents)
        return { ...IDENTITY, ...tracked, observed: true, ...(selection && { skippedWhole: undefined }) };
      const whyUnobserved = tracked
        ? 'our pytest plugin could not write to the scratch folder'
        : parsed?.isolated
          ? "Python's -I and -E keep our pytest plugin out"
          : 'pytest did not start, or did not load our plugin from PYTHONPATH';
      return { ...IDENTITY, ...printed, observed: false, whyUnobserved };
    };
    return {
      ...launch(selection, context, { events: events.path }),
      feed: (bytes) => summary.feed(bytes),
      announced: () => tracker.announced,
      kill: () => killPytest(tracker.busyProcess, events.path),
      end: () => Promise.resolve(conclude()),
    };
  };

  return {
    framework: IDENTITY.framework,
    takesNames,
    takesSlices: false,
    resumes: takesNames,
    holdsDescriptor: false,
    seeded: seeding.PYTHONHASHSEED !== undefined,
    // Only a listing shows which cases share fixtures. Until then, each case is its own group.
    setupKey: (name) => groups.get(name) ?? name,
    list: async (context, seconds) => {
      const collection = {
        ...invocation(context),
        cwd: test.workingDirectory,
        subject: test.name,
        seconds,
      };
      const cases = await listCases(collection, context.supervisor);
      for (const { name, group } of cases) groups.set(name, group);
      return cases.map(({ name }) => name);
    },
    select: (selection, context) => (selection ? launch(selection, context, {}) : { variables: seeding }),
    watch: (...args) => Promise.resolve(watch(...args)),
  };
}

/** The pid may come from another PID namespace, so check that the process's environment names this event file. */
function killPytest(pid: number | undefined, eventFile: string): boolean {
  if (pid === undefined || !readIfAny(`/proc/${pid}/environ`)?.includes(JSON.stringify(eventFile)))
    return false;
  return sendSignal(pid, 'SIGKILL');
}
