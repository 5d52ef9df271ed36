// Holds a report's verdict against the reference and the log: never greener than the truth, and never redder.
import { FAILURES, FATAL, isCleanPass, PASSES, suiteOf, wasStopped } from './log.js';
import { bestTry, firstResult, runWhole } from './reference.js';
import { canResumeByName, hasAct, MANY_CASES } from './scenario.js';

const VERDICTS = { 0: 'passed', 1: 'failed', 4: 'unproven' };
const GREEN_OUTCOMES = ['passed', 'skipped', 'flaky', 'expected-failure', 'suspicious'];

export const FAILED_OUTCOMES = ['failed', 'crashed', 'timeout'];

/** The exit code, summary.json and junit.xml say the same. */
function* checkAgreement({ exitCode, summary, junit, test }) {
  if (summary.exitCode !== exitCode || summary.verdict !== VERDICTS[exitCode])
    yield `reports disagree: exit ${exitCode}, but summary.json has ${summary.exitCode}, ${summary.verdict}`;
  if (/<(failure|error)[ >/]/.test(junit) !== (exitCode !== 0))
    yield `reports disagree: exit ${exitCode}, but junit.xml says otherwise`;
  if (
    exitCode === 0
      ? !GREEN_OUTCOMES.includes(test.outcome)
      : FAILED_OUTCOMES.includes(test.outcome) && exitCode !== 1
  )
    yield `reports disagree: exit ${exitCode}, but the test is ${test.outcome}`;
}

/** The cases for which the log holds too few results to call the test green. */
function findUnproven({ framework, cases, known, rounds }, { starts, processes }) {
  const sickSkips = new Set();
  const unproven = [];
  for (const { name } of cases) {
    const own = starts.filter((start) => start.name === name);
    // In pytest, a failed set-up is a failure of each of its cases.
    const failedInSetUp =
      framework === 'pytest' && processes.some(({ failedSetUps }) => failedSetUps.includes(suiteOf(name)));
    const isExcused =
      known.includes(name) && (failedInSetUp || own.some(({ result }) => FAILURES.includes(result)));
    const proofs = own.filter((start) => isCleanPass(start) || start.result === 'skip').length;
    if (isExcused || proofs >= rounds) continue;
    if (proofs + own.filter(({ result }) => result === 'sick-skip').length >= rounds) sickSkips.add(name);
    else unproven.push(name);
  }
  // Skips that name no fault can be doubted only if there are many, and cases passed elsewhere.
  const anyPassed = starts.some(({ result }) => PASSES.includes(result));
  return sickSkips.size >= MANY_CASES && anyPassed ? [...unproven, ...sickSkips] : unproven;
}

function describeStarts(name, { starts }) {
  const describe = (start) =>
    PASSES.includes(start.result) && !isCleanPass(start) ? 'provisional pass' : (start.result ?? 'stopped');
  return (
    starts
      .filter((start) => start.name === name)
      .map(describe)
      .join(', ') || 'never started'
  );
}

/** A failure that the command must have seen, and that nothing excused or mended. */
function findStandingFailure({ known }, { starts, processes, runs, hasChecks, hasSecondChance }) {
  // A run that checks a GPU is no result, and the log cannot tell which those were.
  if (hasChecks) return undefined;
  const isMended = (start) =>
    hasSecondChance &&
    starts
      .slice(starts.indexOf(start))
      .some(({ name, result }) => name === start.name && !FAILURES.includes(result));
  const failure = starts.find(
    (start) =>
      FAILURES.includes(start.result) &&
      !(known.includes(start.name) || start.wasCut || wasStopped(start.process) || isMended(start)),
  );
  if (failure) return `${failure.name} (${failure.result})`;
  if (hasSecondChance || runs.some(({ wasCut }) => wasCut)) return undefined;
  const failsOutsideCases = (process) => process.failedChecks.length + process.failedSetUps.length > 0;
  // pytest gives such a failure to a case, which may be a known one.
  return known.length === 0 && processes.some((process) => failsOutsideCases(process) && !wasStopped(process))
    ? 'a set-up or check'
    : undefined;
}

/** The reference gets as many tries as the run may have had, and leaves out what the run may fairly leave out. */
function isGreenWhole(scenario, { starts, processes, runs, hasChecks, hasRetiredGpu, hasSecondChance }) {
  const hasFlakyHook = scenario.faults.some((fault) => fault === 'check' || fault === 'setUp');
  const mayLoseFirstTry =
    hasRetiredGpu ||
    (hasChecks && hasFlakyHook) ||
    processes.some(wasStopped) ||
    runs.some(({ wasCut }) => wasCut);
  // A few cases may skip unnoticed on a sick GPU, and their faults with them.
  const tried = new Set(starts.filter(({ result }) => result !== 'sick-skip').map(({ name }) => name));
  const untried = starts.map(({ name }) => name).filter((name) => !tried.has(name));
  const choose = hasSecondChance || mayLoseFirstTry ? bestTry : firstResult;
  return runWhole(scenario, choose, [...scenario.known, ...untried]).isGreen;
}

function* checkNotGreener(scenario, report) {
  const { exitCode, test, starts } = report;
  const failure = findStandingFailure(scenario, report);
  if (failure && exitCode !== 1)
    yield `${exitCode === 0 ? 'false green' : 'lost failure'}: exit ${exitCode}, although ${failure} failed`;
  if (exitCode !== 0) return;

  if (!isGreenWhole(scenario, report))
    yield 'false green: the entry is red when it runs whole in one process';
  const unproven = findUnproven(scenario, report);
  if (unproven.length > 0)
    yield `false green: ${unproven.length} unproven, such as ${unproven[0]}: ${describeStarts(unproven[0], report)}`;
  // A test that failed outside its cases, and then skipped them all in a retry, may be flaky.
  const allSkipped =
    starts.length > 0 && starts.every(({ result }) => ['skip', 'sick-skip'].includes(result));
  if (allSkipped && !['skipped', ...(report.hasSecondChance ? ['flaky'] : [])].includes(test.outcome))
    yield `wrong outcome: every case skipped, but the test is ${test.outcome}`;
}

/** Nothing is wrong with the program or the machine, though the run may be cut short. */
export function isHealthy({ faults }) {
  return faults.every((fault) => fault === 'cut');
}

/** All that is wrong is known failures, and flakes that get a retry, in an entry whose other cases can be reached. */
function isForgiven(scenario) {
  const { faults, retries, rounds, entry } = scenario;
  const forgiven = ['cut', 'known', ...(retries > 0 ? ['flake'] : [])];

  const getsToItsEnd = entry !== 'failFast' && !hasAct(scenario, ...FATAL);
  // Behind a script that takes no flags, no process can leave a known failure of pytest out.
  const staysProvisional =
    scenario.framework === 'pytest' &&
    scenario.known.length > 0 &&
    !(canResumeByName(scenario) || scenario.trustExitCode || entry === 'pattern');
  return (
    faults.every((fault) => forgiven.includes(fault)) &&
    !staysProvisional &&
    rounds === 1 &&
    (canResumeByName(scenario) || getsToItsEnd)
  );
}

function* checkNotRedder(scenario, { exitCode, runs, starts, processes }) {
  const sawFailure =
    scenario.entry === 'checking' ||
    scenario.early !== undefined ||
    starts.some(({ result }) => FAILURES.includes(result)) ||
    processes.some(({ failedChecks, failedSetUps }) => failedChecks.length + failedSetUps.length > 0);
  if (exitCode === 1 && !sawFailure) yield 'false red: exit 1, although nothing failed';

  const isRerun = runs.at(-1).isRerun && (scenario.rounds === 1 || scenario.rerun.repeats);
  const isComplete = isRerun || !runs.some(({ wasCut }) => wasCut);
  // A run in which nothing passed is unproven, and a sliced component's script does not count beside its cases.
  const canPass = ({ name, acts }) => acts[0] !== 'skip' && !scenario.known.includes(name);
  const hasPass = scenario.cases.some(canPass);
  if (exitCode === 0 || !isComplete || !hasPass) return;
  if (isHealthy(scenario)) yield `false red: exit ${exitCode}, although all is healthy`;
  else if (isForgiven(scenario))
    yield `false red: exit ${exitCode}, although each failure is known or may be retried`;
}

export function checkVerdict(scenario, report) {
  return [
    ...checkAgreement(report),
    ...checkNotGreener(scenario, report),
    ...checkNotRedder(scenario, report),
  ];
}
