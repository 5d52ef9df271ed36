// The one place where records become a verdict, for a run and for a merge alike.
import { groupBy, unique } from '../base/collections.js';
import { ExitCode, ExpectedError } from '../base/errors.js';
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import { RECORD_FILE } from '../record/events.js';
import { findRecords } from '../record/find.js';
import type { RunRecord } from '../record/runRecord.js';
import { compareText } from '../text/order.js';
import { count, listSome } from '../text/phrases.js';
import { weighEvidence } from './evidence.js';
import { retiredGpusOf } from './gpus.js';
import { type PlanGroup, buildOf, explainDifference, groupRecords, planOf, titleOf } from './grouping.js';
import {
  type Report,
  type ShardResult,
  type SuiteResult,
  type TestResult,
  countOutcomes,
  hasNoResult,
  isDoubtful,
  isUnchecked,
} from './model.js';
import { idleShardNotices, noticesOf } from './notices.js';
import { reconcile } from './reconcile.js';

/** These add to what the runs themselves were given. */
export interface Policy {
  strict?: boolean;
  allowSkipped?: boolean;
}

/** The verdict on the one shard that a run has just ended. */
export function judgeRun(record: RunRecord): Report {
  const state = record.stopped ? 'stopped' : 'finished';
  const shard: ShardResult = {
    index: record.header.shard.index,
    state,
    attempts: [record],
    retiredGpus: retiredGpusOf(record),
  };
  const report = combine([judgeSuite({ records: [record], reruns: [] }, [shard], {})], []);
  // A signal, or a machine that is not fit, says more than the results that there were until then.
  const stopCode = record.stopped?.exitCode ?? ExitCode.unproven;
  const overrides =
    record.stopped?.reason === 'signal' || (stopCode !== ExitCode.unproven && report.verdict !== 'failed');
  return overrides ? { ...report, exitCode: stopCode } : report;
}

/** The verdict on the records below the folders. */
export function mergeRecords(folders: readonly string[], policy: Policy = {}): Report {
  const { records, rejected } = findRecords(folders);
  if (records.length + rejected.length === 0) {
    rejected.push(
      new ExpectedError(`there is no record (${RECORD_FILE}) below ${listSome(folders)}`, ExitCode.unproven),
    );
  }
  return judgeRecords(records, rejected, policy);
}

/** The verdict on all shards of every plan that the records, oldest first, belong to. */
export function judgeRecords(
  records: readonly RunRecord[],
  rejected: readonly ExpectedError[],
  policy: Policy,
): Report {
  const groups = groupRecords(records);
  const builds = unique(groups.map(({ records: [first] }) => buildOf(first.header)));
  const suites = groups.map((group) => {
    const judged = judgeSuite(group, shardsOf(group), policy);
    const suite = { ...judged, title: titleOf(judged.header, builds.length > 1) };
    const doubts = planOf(group)?.planned?.rerunOf
      ? ['these records are a rerun; merge them together with the records that they rerun']
      : suite.problems.length > 0
        ? otherPlans(group, groups, suite.shards)
        : [];
    return doubts.length === 0
      ? suite
      : { ...suite, problems: [...doubts, ...suite.problems], exitCode: suite.exitCode || ExitCode.unproven };
  });
  return combine(
    suites.sort((a, b) => compareText(a.title, b.title)),
    rejected,
  );
}

function combine(suites: SuiteResult[], rejected: readonly ExpectedError[]): Report {
  const codes = [...suites, ...rejected].map(({ exitCode }) => exitCode);
  const exitCode =
    [ExitCode.failed, ExitCode.usage, ExitCode.unproven].find((code) => codes.includes(code)) ??
    ExitCode.passed;
  const titled = (kind: 'problems' | 'notices' | 'alerts'): string[] =>
    suites.flatMap((suite) =>
      suite[kind].map((text) => (suites.length > 1 ? `${suite.title}: ${text}` : text)),
    );
  return {
    verdict: exitCode === ExitCode.passed ? 'passed' : exitCode === ExitCode.failed ? 'failed' : 'unproven',
    exitCode,
    suites,
    counts: countOutcomes(suites.flatMap(({ tests }) => tests)),
    problems: [...rejected.map(({ message }) => message), ...titled('problems')],
    notices: titled('notices'),
    alerts: titled('alerts'),
  };
}

function shardsOf({ records }: PlanGroup): ShardResult[] {
  const byIndex = groupBy(records, ({ header }) => header.shard.index);
  return Array.from({ length: records[0].header.shard.total }, (_, position) => {
    const attempts = byIndex.get(position + 1) ?? [];
    const latest = attempts.at(-1);
    const state = !latest ? 'missing' : !latest.finished ? 'killed' : latest.stopped ? 'stopped' : 'finished';
    return { index: position + 1, state, attempts, retiredGpus: latest ? retiredGpusOf(latest) : [] };
  });
}

function judgeSuite(group: PlanGroup, shards: ShardResult[], policy: Policy): SuiteResult {
  const plan = planOf(group);
  const { header } = plan ?? group.records[0];
  const latest = shards.flatMap(({ attempts }) => attempts.slice(-1));
  const tests = plan ? reconcile(plan, shards, group.reruns) : [];
  const strict = policy.strict === true || latest.some((record) => record.header.strict);
  const failed = tests.some(({ parts }) =>
    parts.some(({ outcome }) => isFailure(outcome) || (strict && isDoubtful(outcome))),
  );

  const problems = [
    ...unique(latest.flatMap(({ planned }) => planned?.gaps ?? [])),
    ...gapsIn(group, shards, tests),
    ...unequalFilters(tests),
  ];
  const notices = noticesOf(plan, latest, tests);
  (strict ? problems : notices).push(...uncheckedPasses(tests));
  if (plan && !failed && problems.length === 0) {
    const findings = weighEvidence(tests, {
      shard: shards.length < header.shard.total ? header.shard : undefined,
      isRerun: plan.planned?.rerunOf !== undefined,
      planHasTests: plan.planParts.some((part) => part.tests.some(({ fixture }) => fixture !== true)),
      allowSkipped: policy.allowSkipped === true || latest.every((record) => record.header.allowSkipped),
    });
    problems.push(...findings.problems);
    notices.push(...findings.notices, ...(findings.problems.length === 0 ? idleShardNotices(latest) : []));
  }
  const exitCode = failed
    ? ExitCode.failed
    : problems.length > 0 || !plan
      ? ExitCode.unproven
      : ExitCode.passed;
  const about = {
    title: titleOf(header, false),
    header,
    planned: plan?.planned,
    shards,
    reruns: group.reruns,
  };
  return { ...about, tests, counts: countOutcomes(tests), strict, problems, notices, alerts: [], exitCode };
}

/** Names the shards that did not get to their end, and the tests that have no result. */
function gapsIn(group: PlanGroup, shards: readonly ShardResult[], tests: readonly TestResult[]): string[] {
  const { total } = group.records[0].header.shard;
  const open = tests.flatMap((test) =>
    test.parts.filter(({ outcome }) => hasNoResult(outcome)).map((part) => ({ test, part })),
  );
  const owing = new Set(open.map(({ part }) => part.shard));
  // A rerun can make up for a shard, by giving each of its tests a result.
  const unsettled = shards.filter(({ index }) => group.reruns.length === 0 || owing.has(index));

  const missing = unsettled
    .filter(({ state }) => state === 'missing')
    .map(({ index }) => `${index}/${total}`);
  const gaps =
    missing.length === 0
      ? []
      : [
          `${missing.length > 1 ? 'shards' : 'shard'} ${listSome(missing, 20)} ${missing.length > 1 ? 'are' : 'is'} missing`,
        ];
  for (const { index, state, attempts } of unsettled) {
    const record = attempts.at(-1);
    const shard = `shard ${index}/${total}`;
    if (state === 'killed') gaps.push(`${shard} was killed or is still running: its record has no end`);
    if (record?.stopped)
      gaps.push(shards.length > 1 ? `${shard} stopped: ${record.stopped.message}` : record.stopped.message);
    else if (state === 'finished' && !record?.planned) gaps.push(`${shard} has no plan in its record`);
    gaps.push(...unique(record?.abandoned.map(({ component, message }) => `${component}: ${message}`) ?? []));
  }
  for (const [outcome, wording] of [
    ['interrupted', 'interrupted while running'],
    ['missing', 'with no result'],
  ] as const) {
    const names = unique(
      open
        .filter(({ part }) => part.outcome === outcome)
        .map(({ test, part }) => displayName(test, part.slice)),
    );
    if (names.length > 0) gaps.push(`${count(names.length, 'test')} ${wording}: ${listSome(names, 20)}`);
  }
  return gaps;
}

function uncheckedPasses(tests: readonly TestResult[]): string[] {
  const names = tests.filter(({ parts }) => parts.some(isUnchecked)).map((test) => displayName(test));
  if (names.length === 0) return [];
  return [
    `the exit code is unknown for ${count(names.length, 'pass', 'passes')} by pattern, as ctest was stopped or TMPDIR was full ` +
      `(--rerun with --strict repeats them): ${listSome(names)}`,
  ];
}

/** Slices add up to a whole only if every one of them was cut from the same cases. */
function unequalFilters(tests: readonly TestResult[]): string[] {
  const filters = unique(
    tests.flatMap(({ parts }) =>
      parts.flatMap(({ deciding }) =>
        deciding?.cases ? (deciding.record.header.caseFilter ?? 'no filter') : [],
      ),
    ),
  );
  return filters.length > 1
    ? [`the shards did not select the same GoogleTest cases: they ran with ${listSome(filters)}`]
    : [];
}

/** Points at records that would fill this plan's missing shards, had they not run another plan. */
function otherPlans(
  group: PlanGroup,
  groups: readonly PlanGroup[],
  shards: readonly ShardResult[],
): string[] {
  const ours = planOf(group);
  const missing = new Set(shards.filter(({ state }) => state === 'missing').map(({ index }) => index));
  return groups.flatMap((other) => {
    const theirs = planOf(other);
    const cause = other !== group && ours && theirs && explainDifference(ours, theirs);
    const fitting = unique(other.records.map(({ header }) => header.shard.index)).filter((index) =>
      missing.has(index),
    );
    if (!cause || fitting.length === 0) return [];
    const names = listSome(fitting.map((index) => `${index}/${theirs.header.shard.total}`));
    const [one, another] = [theirs, ours].map(({ planned }) => planned?.fingerprint ?? '');
    const plans = one === another ? 'another plan' : `plan ${one ?? ''}, not ${another ?? ''}`;
    return [
      `the plans differ: shard ${names} ran ${plans}. The likely cause is ${cause}. Compare ${theirs.folder} with ${ours.folder}.`,
    ];
  });
}
