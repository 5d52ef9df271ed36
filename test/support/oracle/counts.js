// Holds the counts and the cases in summary.json against the log: each case once, by its final outcome.
import { reportedName } from './install.js';
import { FAILURES, isCleanPass, PASSES, suiteOf, wasStopped } from './log.js';
import { canResumeByName } from './scenario.js';
import { FAILED_OUTCOMES } from './verdicts.js';

const COUNTS = ['passed', 'skipped', 'failed', 'missing'];

/** Where one start would put its case. More than one count is right where the log cannot decide. */
function countsForStart(start, scenario, { test }) {
  const { result, process } = start;
  const counts = [];
  if (PASSES.includes(result) || result === 'hollow') counts.push('passed');
  if (FAILURES.includes(result)) counts.push('failed');
  if (result?.endsWith('skip')) counts.push('skipped');
  // A provisional pass is enough for a red test, and may be no result in any other.
  const isProvisional =
    PASSES.includes(result) && !isCleanPass(start) && !FAILED_OUTCOMES.includes(test.outcome);
  const isDoubted = ['hollow', 'fault-skip'].includes(result) || process.gpu === scenario.sick?.gpu;
  if (isProvisional || isDoubted || start.wasCut || wasStopped(process)) counts.push('missing');
  // pytest reports a failed tear-down as an error of the case before it.
  const isInTearDown = scenario.framework === 'pytest' && ['suite', 'global'].includes(scenario.checkIn);
  if (isInTearDown && process.failedChecks.some(({ after }) => after === start)) counts.push('failed');
  return counts;
}

/** The counts in which a case may be. For most cases there is exactly one. */
function countsForCase(name, scenario, report) {
  const own = report.starts.filter((start) => start.name === name);
  const each = own.map((start) => countsForStart(start, scenario, report));
  // The frameworks differ on what a failed set-up makes of its cases.
  if (report.processes.some(({ failedSetUps }) => failedSetUps.includes(suiteOf(name))))
    return new Set([...each.flat(), 'skipped', 'failed', 'missing']);
  if (own.length === 0) return new Set(['missing']);

  const isCertain = !report.hasChecks && each.every((counts) => counts.length === 1);
  const last = own.at(-1);
  if (isCertain && scenario.rounds > 1 && each.flat().includes('failed')) return new Set(['failed']);
  if (isCertain && FAILURES.includes(last.result)) return new Set(['failed']);
  const isExcused = scenario.known.includes(name);
  if (isCertain && report.exitCode === 0 && !isExcused && isCleanPass(last)) return new Set(['passed']);
  // A case may count as missing if it lacks some of its rounds, or may have run only to check a GPU.
  const mayLack = own.length < scenario.rounds || (report.hasChecks && report.exitCode !== 0);
  return new Set([...each.flat(), ...(mayLack ? ['missing'] : [])]);
}

/** By Hall's theorem, the cases can be dealt to the counts unless some group of counts is too small for its own. */
function canBeDealt(choices, totals) {
  for (let mask = 1; mask < 2 ** COUNTS.length; mask++) {
    const group = COUNTS.filter((_, bit) => mask & (1 << bit));
    const confined = choices.filter((counts) => [...counts].every((count) => group.includes(count)));
    if (confined.length > group.reduce((sum, count) => sum + totals[count], 0)) return false;
  }
  return true;
}

function describeChoices(choices) {
  const tally = new Map();
  for (const counts of choices) {
    const key = COUNTS.filter((count) => counts.has(count)).join(' or ');
    tally.set(key, (tally.get(key) ?? 0) + 1);
  }
  return [...tally].map(([key, number]) => `${number} ${key}`).join(', ');
}

/** The command has seen or listed every case, or claims to know how many its only process left. */
function isCountKnown(scenario, { test, exitCode, processes, runs }) {
  const isUndisturbed = scenario.early === undefined && !runs.some(({ wasCut }) => wasCut);
  const isUndivided = processes.length === 1 && scenario.shards * scenario.lanes === 1;
  return (
    exitCode === 0 || (isUndisturbed && canResumeByName(scenario)) || (isUndivided && test.cases?.missing > 0)
  );
}

function* checkTotals(scenario, report, choices) {
  const { test, exitCode } = report;
  const { ran = 0, passed = 0, skipped = 0, failed = 0, missing = 0 } = test.cases ?? {};
  // Cases that never ran are in no count where their number is unknown.
  const uncounted = scenario.cases.length - ran - missing;
  const isRight =
    ran === passed + skipped + failed &&
    (isCountKnown(scenario, report) ? uncounted === 0 : uncounted >= 0) &&
    (exitCode !== 0 || missing === 0) &&
    canBeDealt(choices, { passed, skipped, failed, missing: missing + uncounted });
  if (!isRight)
    yield `wrong counts: summary.json has ${JSON.stringify(test.cases)}, and the log ${describeChoices(choices)}`;
}

function* checkNames(scenario, { test, starts }, choices) {
  const listed = test.caseResults ?? [];
  if (new Set(listed.map(({ name }) => name)).size < listed.length) yield 'wrong cases: one is listed twice';
  for (const [index, { name }] of scenario.cases.entries()) {
    const outcome = listed.find((result) => result.name === reportedName(scenario, name))?.outcome;
    const isFailed = [...FAILED_OUTCOMES, 'expected-failure'].includes(outcome);
    const counts = choices[index];
    const mayHaveFailed =
      counts.has('failed') || starts.some((s) => s.name === name && FAILURES.includes(s.result));
    const isWrong = isFailed ? !counts.has('failed') : counts.has('failed') && counts.size === 1;
    if (isWrong || (outcome === 'flaky' && !mayHaveFailed))
      yield `wrong cases: ${name} is ${outcome ?? 'not listed'}, and in the log ${[...counts].join(' or ')}`;
    if (outcome === 'expected-failure' && !scenario.known.includes(name))
      yield `wrong cases: ${name} is excused, but is no known failure`;
  }
}

function* checkTestCounts({ summary }) {
  const outcomes = summary.suites.flatMap((suite) => suite.tests).map(({ outcome }) => outcome);
  for (const outcome of new Set([...outcomes, ...Object.keys(summary.counts)])) {
    const number = outcomes.filter((other) => other === outcome).length;
    if ((summary.counts[outcome] ?? 0) !== number)
      yield `wrong counts: ${number} tests are ${outcome}, but summary.json counts ${summary.counts[outcome]}`;
  }
}

export function checkCounts(scenario, report) {
  const choices = scenario.cases.map(({ name }) => countsForCase(name, scenario, report));
  return [
    ...checkTotals(scenario, report, choices),
    ...checkNames(scenario, report, choices),
    ...checkTestCounts(report),
  ];
}
