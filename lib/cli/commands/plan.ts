import { ExitCode, UsageError } from '../../base/errors.js';
import { type Test, displayName, toTestId } from '../../model/tests.js';
import type { TimedCase } from '../../plan/caseTimes.js';
import { type SlicedTest, shareAt, undividedSeconds } from '../../plan/placement.js';
import { type Plan, listAssignments, planShards, slowestSeconds, getShardWork } from '../../plan/shards.js';
import { planForDuration } from '../../plan/sizing.js';
import { estimator, findTimes } from '../../plan/timings.js';
import { requireSelection } from '../../suite/selectionProblems.js';
import { buildWorkload } from '../../suite/workload.js';
import { formatDuration } from '../../text/duration.js';
import { count } from '../../text/phrases.js';
import { printableJson, printableLine } from '../../text/printable.js';
import type { Invocation } from '../invocation.js';
import { loadRequested, readTimings } from '../request.js';
import { readShardCount } from '../shard.js';

const FORMATS = ['text', 'json', 'github-matrix'] as const;
const MOST_MATRIX_JOBS = 256;

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, terminal, log } = invocation;
  const format = flags.format(FORMATS);
  const timings = readTimings(flags);
  const target = flags.duration('target-duration');
  if (target !== undefined && !timings)
    throw new UsageError('--target-duration needs --timings, to know how long tests take');
  if (target !== undefined && (flags.text('shards') ?? flags.text('shard')) !== undefined) {
    throw new UsageError('--target-duration chooses the number of shards, so leave out --shards and --shard');
  }
  const total = target === undefined ? readShardCount(invocation) : 1;
  if (format === 'github-matrix' && total > MOST_MATRIX_JOBS) {
    throw new UsageError(`--shards: a GitHub matrix holds at most ${MOST_MATRIX_JOBS} jobs, not ${total}`);
  }

  const suite = await loadRequested(invocation);
  requireSelection(suite);
  const estimate = estimator(timings);
  const workload = buildWorkload(suite);
  const plan =
    target === undefined
      ? planShards(workload, total, estimate)
      : planForDuration(workload, target, estimate);
  if (target !== undefined && slowestSeconds(plan) > target) {
    const cause = plan.limitedBy ? `, because of ${describeLimit(plan, plan.limitedBy)}` : '';
    log.warn(
      `no number of shards meets ${formatDuration(target)}: the best takes ${formatDuration(slowestSeconds(plan))}${cause}`,
    );
  }
  for (const { name, selected } of timings ? suite.components : []) {
    const times = timings && findTimes(timings, name);
    const unknown = selected.filter((test) => !test.disabled && !times?.has(test.name)).length;
    if (unknown > 0)
      log.info(
        `${name}: the timings lack ${unknown} of ${count(selected.length, 'test')}, which get the median`,
      );
  }

  const testSeconds = (test: Test): number =>
    undividedSeconds(test, workload.caseRules?.get(test) ?? {}, estimate);
  if (format === 'github-matrix') terminal.print(JSON.stringify(toMatrix(plan)));
  else if (format === 'json') terminal.print(printableJson(toJson(plan, timings !== undefined)));
  else terminal.print(toText(plan, timings && testSeconds, suite.components.length > 1));
  return ExitCode.passed;
}

function toMatrix({ shards }: Plan): object {
  return {
    include: shards.map(({ index }) => ({ shard: `${index}/${shards.length}`, index, total: shards.length })),
  };
}

function toJson(plan: Plan, timed: boolean): object {
  return {
    version: 1,
    fingerprint: plan.fingerprint,
    balancedBy: timed ? 'duration' : 'count',
    lowerBoundSeconds: plan.lowerBoundSeconds,
    limitedBy: timed && plan.limitedBy ? toTestId(plan.limitedBy) : undefined,
    limitingCase: roundCase(plan.limitingCase),
    slicedTests: [...plan.slicedTests].map(([test, { placed, cases, longest }]) => ({
      ...toTestId(test),
      placed,
      cases: cases?.count,
      caseSeconds: cases && round(cases.totalSeconds),
      startupSeconds: cases?.startupSeconds,
      longestCase: roundCase(longest),
    })),
    shards: plan.shards.map(({ index, estimatedSeconds }) => ({
      index,
      estimatedSeconds,
      tests: listAssignments(getShardWork(plan, index)).map(({ test, slice, repeated }) => ({
        ...toTestId(test),
        slice,
        estimatedSeconds: timed ? round(shareSeconds(plan, test, index)) : undefined,
        repeated: repeated || undefined,
      })),
    })),
  };
}

/** `estimate` is undefined without timings, and then no durations are shown. */
function toText(plan: Plan, estimate: ((test: Test) => number) | undefined, pooled: boolean): string {
  const total = plan.shards.length;
  const lines = plan.shards.flatMap(({ index, estimatedSeconds }) => {
    const assignments = listAssignments(getShardWork(plan, index));
    return [
      `shard ${index}/${total}: ${count(assignments.length, 'test')}${estimate ? `, about ${formatDuration(estimatedSeconds)}` : ''}`,
      ...assignments.map(({ test, slice, repeated }) => {
        const time = estimate
          ? `${formatDuration(shareSeconds(plan, test, index) ?? estimate(test)).padStart(7)}  `
          : '';
        return `  ${time}${pooled ? `${test.component}: ` : ''}${displayName(test, slice)}${repeated ? '  (fixture)' : ''}`;
      }),
    ];
  });
  for (const [test, sliced] of plan.slicedTests) {
    if (sliced.placed || sliced.cases) lines.push(`${displayName(test)}: ${describeSharing(sliced, total)}`);
  }
  lines.push(
    `plan ${plan.fingerprint}, balanced by ${estimate ? 'duration' : 'count (--timings balances by duration)'}`,
  );
  if (estimate) {
    const limit = plan.limitedBy
      ? `limited by ${describeLimit(plan, plan.limitedBy)}`
      : 'limited by the total work, not by one test';
    lines.push(
      `slowest shard ${formatDuration(slowestSeconds(plan))}, lower bound ${formatDuration(plan.lowerBoundSeconds)}, ${limit}`,
    );
  }
  return lines.map(printableLine).join('\n');
}

/** Undefined for a test that is not sliced. */
function shareSeconds({ slicedTests }: Plan, test: Test, shard: number): number | undefined {
  const sliced = slicedTests.get(test);
  return sliced && shareAt(sliced.seconds, sliced, shard - 1);
}

function describeSharing({ placed, cases, longest }: SlicedTest, shards: number): string {
  const facts = [
    cases && `${count(cases.count, 'case')} in ${formatDuration(cases.totalSeconds)}`,
    cases && `start-up ${formatDuration(cases.startupSeconds)}`,
    shards > 1 && (placed ? 'placed by name' : 'sliced by position'),
    longest && `longest ${longest.name} (${formatDuration(longest.seconds)})`,
  ];
  return facts.filter(Boolean).join(', ');
}

function describeLimit({ limitingCase }: Plan, test: Test): string {
  return limitingCase ? `${limitingCase.name} in ${displayName(test)}` : displayName(test);
}

function roundCase(timed: TimedCase | undefined): object | undefined {
  return timed && { name: timed.name, seconds: round(timed.seconds) };
}

function round(seconds: number | undefined): number | undefined {
  return seconds === undefined ? undefined : Number(seconds.toFixed(3));
}
