// Reads the log that the test programs write, which is the truth that the reports are held against.
//
// A line is `PID GPU EVENT NAME VALUE`. The events:
//   process               a process that is to run cases has started. A listing and a copy log nothing of the kind
//   early                 it returns 0 before any case
//   start CASE ACT        a case has started
//   stall CASE            it waits to be stopped
//   body CASE             its body ran in a copy of the program
//   finish CASE RESULT    it is about to end like this
//   set-up-failed SUITE
//   check-failed SUITE    a tear-down, or the check after main, has failed. SUITE is "-" unless it is one suite's
//   end                   the process has reached its end

export const FATAL = ['crash', 'exit', 'hang'];
export const FAILURES = ['fail', 'fault', ...FATAL];
export const PASSES = ['pass', 'leak'];

export const suiteOf = (name) => name.split('.')[0];

/**
 * Returns the `processes`, and the `starts` of cases in their order. A start has no `result` if it was stopped, and the
 * result `hollow` if it passed although the copy that should have run its body ran nothing.
 */
export function parseLog(text) {
  const byPid = new Map();
  const processes = [];
  const starts = [];
  for (const line of text.split('\n').slice(0, -1)) {
    const [pid, gpu, event, name, value] = line.split(' ');
    if (event === 'process') {
      processes.push({ pid: Number(pid), gpu: Number(gpu), starts: [], failedSetUps: [], failedChecks: [] });
      byPid.set(pid, processes.at(-1));
    }
    const process = byPid.get(pid);
    const current = process?.starts.at(-1);
    if (event === 'start') {
      starts.push({ name, process, awaitsBody: value.startsWith('copy') });
      process.starts.push(starts.at(-1));
    }
    if (event === 'body' && current) current.awaitsBody = false;
    if (event === 'finish') current.result = current.awaitsBody && value === 'pass' ? 'hollow' : value;
    if (event === 'set-up-failed') process.failedSetUps.push(name);
    if (event === 'check-failed') process.failedChecks.push({ suite: name, after: current });
    if (event === 'early') process.early = true;
    if (event === 'end') process.ended = true;
  }
  return { processes, starts };
}

/** Something else ended the process, so the last things that it did may never have been seen. */
export function wasStopped({ ended, early, starts }) {
  return !ended && !early && !FATAL.includes(starts.at(-1)?.result);
}

/** The case passed, and every check that could have found its leak ran and passed. */
export function isCleanPass({ name, result, process }) {
  const isChecked = process.failedChecks.every(({ suite }) => suite !== '-' && suite !== suiteOf(name));
  return PASSES.includes(result) && process.ended === true && isChecked;
}

/** One line for each process. Passes are only counted. */
export function describeLog({ processes }) {
  return processes.map((process) => {
    const others = process.starts.filter(({ result }) => result !== 'pass');
    const shown = others.slice(0, 6).map(({ name, result = 'stopped' }) => `${name} ${result}`);
    const words = [
      `${process.starts.length - others.length} pass`,
      ...shown,
      others.length > shown.length && `${others.length - shown.length} more`,
      process.failedSetUps.length > 0 && 'set-up failed',
      process.failedChecks.length > 0 && 'check failed',
      process.ended ? 'end' : 'no end',
    ];
    return `GPU ${process.gpu}: ${words.filter(Boolean).join(', ')}`;
  });
}
