// Which results count once a case has poisoned its process, and when that process is ended.
import t from 'tap';
import { CaseTracker } from '../../../dist/run/execution/caseTracker.js';

const diagnosed = (status, kind) => ({ status, diagnosis: { kind, summary: kind } });
const RESULTS = {
  passes: { status: 'passed' },
  fails: diagnosed('failed', 'assertion'),
  starves: diagnosed('failed', 'out-of-memory'),
  faults: diagnosed('failed', 'gpu-memory-fault'),
  catches: diagnosed('failed', 'signal'),
  loses: diagnosed('skipped', 'gpu-memory-fault'),
};
/** The words of a case that has ended, and whose status shows only later. */
const WORDS = { waits: 'not enough memory', warns: 'hipMemGetInfo failure with error 700' };

/** `steps` are such as `a starts, a passes`. A result starts its case, unless that has started. */
function check(title, steps, wanted, { canResume = true } = {}) {
  const tracker = new CaseTracker();
  const got = { kept: '', endedAt: [] };
  const begun = new Set();
  let step;
  if (canResume) tracker.onPoison = () => got.endedAt.push(step);
  tracker.attach({
    started() {},
    finished: (result, number) => (got.kept += tracker.admits(result, number) ? result.name : ''),
  });
  for (step of steps.split(', ')) {
    const [name, verb] = step.split(' ');
    if (begun.size < begun.add(name).size) tracker.listener.started({ name });
    if (verb in WORDS) tracker.listener.ended({ name }, WORDS[verb]);
    if (verb in RESULTS) tracker.listener.finished({ name, seconds: 0, ...RESULTS[verb] });
  }
  t.strictSame({ ...got, poison: tracker.poison }, { endedAt: [], poison: undefined, ...wanted }, title);
}

const cut = (kept, step, poison = 'gpu-memory-fault') => ({ kept, endedAt: [step], poison });
const BY_WORDS = 'a GPU memory fault';

check('a plain failure poisons nothing', 'a fails, b passes', { kept: 'ab' });
check('nor does a lack of memory', 'a starves, b passes', { kept: 'ab' });
check(
  'the cases after a fault are dropped, and the process is ended once',
  'a passes, b faults, c fails, d passes',
  cut('ab', 'c fails'),
);
check('so are those after a caught signal', 'a catches, b passes', cut('a', 'b passes', 'signal'));
check('and after a skip for a fault', 'a loses, b loses', cut('a', 'b loses'));
check('a fault in the last case cuts nothing', 'a passes, b faults', { kept: 'ab' });
check(
  'a diagnosis that comes late ends it at once',
  'a starts, b starts, a faults, b fails',
  cut('a', 'a faults'),
);
check('the first fault is the culprit', 'a catches, b faults', cut('a', 'b faults', 'signal'));
check(
  'an earlier case that was undecided keeps its result',
  'a waits, b faults, c fails, a fails',
  cut('ba', 'c fails'),
);
check(
  "an undecided case's words can show the fault",
  'a warns, b starts, b fails, a loses',
  cut('a', 'b starts', BY_WORDS),
);
check('a later case that was undecided is dropped', 'a faults, b waits, b fails', cut('a', 'b waits'));
check(
  'all results count where no new process could take over',
  'a faults, b fails',
  { kept: 'ab' },
  { canResume: false },
);

t.test('results that come before the start is on record keep their order and numbers', async (t) => {
  const tracker = new CaseTracker();
  for (const name of 'ab') {
    tracker.listener.started({ name });
    tracker.listener.finished({ name, status: 'passed' });
  }
  const heard = [];
  tracker.attach({ finished: ({ name }, number) => heard.push(`${number} ${name}`) });
  t.strictSame(heard, ['1 a', '2 b']);
});
