// The verdict on one plan.
import { unique } from '../base/collections.js';
import { ExitCode } from '../base/errors.js';
import { isFailure } from '../model/status.js';
import { recordedBuild, firstHeader } from '../record/build.js';
import { checkCaseCoverage, uncomparedSlices } from './caseCoverage.js';
import { weighEvidence } from './evidence.js';
import { listProblems, uncheckedPasses, unequalFilters } from './problems.js';
import { describeRetired, suspectsAmong } from './gpus.js';
import { type PlanGroup, findPlanRecord, formatTitle } from './grouping.js';
import { type ShardResult, type SuiteResult, countOutcomes, isDoubtful, latestRecords } from './model.js';
import { emptyTestNotices, idleShardNotices, collectNotices, rerunNotices } from './notices.js';
import { reconcile } from './reconcile.js';
import { unexpectedPasses } from './surprises.js';

/** Flags of a merge or rerun, which apply in addition to those that the runs recorded. */
export interface Policy {
  strict?: boolean;
  allowSkipped?: boolean;
}

export function judgeSuite(group: PlanGroup, shards: ShardResult[], policy: Policy): SuiteResult {
  const plan = findPlanRecord(group);
  const { header } = plan ?? group.records[0];
  const latest = latestRecords(shards);
  const allowSkipped = policy.allowSkipped === true || latest.every((record) => record.header.allowSkipped);
  const tests = plan ? reconcile(plan, shards, group.reruns, allowSkipped) : [];
  const strict = policy.strict === true || latest.some((record) => record.header.strict);
  const isRerun = plan?.planned?.rerunOf !== undefined;
  const seesAllShards = shards.length >= header.shard.total;

  const retired = [...latest, ...group.reruns].flatMap(describeRetired);
  const alerts = retired.length > 0 ? retired : suspectsAmong(tests);
  const notices = [
    ...alerts,
    ...collectNotices(plan, latest, tests),
    ...rerunNotices(group, plan),
    ...emptyTestNotices(tests, seesAllShards && !isRerun),
  ];
  const problems = [
    ...unique(latest.flatMap(({ planned }) => planned?.gaps ?? [])),
    ...listProblems(group, shards, tests),
    ...unequalFilters(tests),
    ...checkCaseCoverage({ planned: plan?.planned, shards, tests }),
  ];
  const surprises = unexpectedPasses(tests);
  const omissions = unique(latest.flatMap(({ planned }) => planned?.omissions ?? []));
  if (strict) problems.push(...surprises.map((text) => `${text}, which fails the run under --strict`));
  else notices.push(...surprises);
  (strict ? problems : notices).push(...uncheckedPasses(tests), ...uncomparedSlices(tests), ...omissions);
  if (strict && retired.length > 0) problems.push('a GPU was retired, which fails the run under --strict');

  const failed =
    (strict && retired.length + surprises.length > 0) ||
    tests.some(({ parts }) =>
      parts.some(({ outcome }) => isFailure(outcome) || (strict && isDoubtful(outcome))),
    );
  if (plan && !failed && problems.length === 0) {
    const evidence = weighEvidence(tests, {
      shard: seesAllShards ? undefined : header.shard,
      isRerun,
      planHasTests: plan.planParts.some((part) => part.tests.some(({ fixture }) => fixture !== true)),
      allowSkipped,
    });
    problems.push(...evidence.problems);
    notices.push(...evidence.notices, ...(evidence.problems.length === 0 ? idleShardNotices(latest) : []));
  }
  return {
    title: formatTitle(header),
    header,
    build: recordedBuild(firstHeader([header, ...group.records.map((record) => record.header)])),
    planned: plan?.planned,
    shards,
    reruns: group.reruns,
    tests,
    counts: countOutcomes(tests),
    strict,
    problems,
    notices,
    alerts,
    exitCode: failed ? ExitCode.failed : problems.length > 0 || !plan ? ExitCode.unproven : ExitCode.passed,
  };
}
