// What a reader should know about a suite, although it does not change the verdict.
import { groupBy, unique } from '../base/collections.js';
import { ExitCode } from '../base/errors.js';
import { SLICE_VARIABLE } from '../frameworks/slices.js';
import { describeInherited } from '../frameworks/variables.js';
import { displayName, testKey } from '../model/tests.js';
import { ALL_TIERS } from '../plan/tiers.js';
import type { RunRecord } from '../record/runRecord.js';
import { recordedVariables } from '../record/settings.js';
import { count, listSome } from '../text/phrases.js';
import { narrowedOtherwise } from './conditions.js';
import type { PlanGroup } from './grouping.js';
import { type TestResult, hasNoResult } from './model.js';

export function collectNotices(
  plan: RunRecord | undefined,
  latest: readonly RunRecord[],
  tests: readonly TestResult[],
): string[] {
  const notices: string[] = [];
  for (const { name, untiered, emptyTier } of plan?.planned?.components ?? []) {
    if (emptyTier !== undefined && plan?.planned?.gaps.length === 0)
      notices.push(`${name} ran nothing: ${emptyTier}`);
    if (untiered > 0 && plan?.header.tier !== ALL_TIERS)
      notices.push(
        `${name}: ${count(untiered, 'test is', 'tests are')} in no tier; --test-type all runs them`,
      );
  }
  notices.push(
    ...unique(latest.flatMap(({ header }) => describeInherited(recordedVariables(header), 'was'))),
  );
  const unsliced = tests.filter(({ parts }) =>
    parts.some(({ counted }) => counted.some(({ ignoredSlice }) => ignoredSlice)),
  );
  if (unsliced.length > 0) {
    notices.push(
      `these ignore ${SLICE_VARIABLE}, so every slice runs them whole: ${listSome(unsliced.map((test) => displayName(test)))}`,
    );
  }
  notices.push(...caseNotices(tests));
  const leaked = latest.flatMap(({ leaks }) =>
    leaks.flatMap(({ processes, name }) =>
      processes.map(
        ({ pid, command }) => `${command} (pid ${pid}${name === undefined ? '' : `, from ${name}`})`,
      ),
    ),
  );
  if (leaked.length > 0)
    notices.push(`ended ${count(leaked.length, 'leaked process', 'leaked processes')}: ${listSome(leaked)}`);
  return notices;
}

/** A slice with no case is normal, so a sliced test is named only if `seesAllSlices`. */
export function emptyTestNotices(tests: readonly TestResult[], seesAllSlices: boolean): string[] {
  const names = tests
    .filter(({ outcome, fixture, cases }) => outcome === 'passed' && !fixture && cases?.ran === 0)
    .filter(({ parts }) => seesAllSlices || parts.every(({ slice }) => !slice))
    .map((test) => displayName(test));
  return names.length > 0
    ? [`${count(names.length, 'test')} passed without running any case: ${listSome(names)}`]
    : [];
}

/** Says why the results of a rerun do not count. */
export function rerunNotices({ reruns, unlikeReruns }: PlanGroup, plan: RunRecord | undefined): string[] {
  const notices = unlikeReruns.map(
    ({ record, difference }) => `the rerun in ${record.folder} mends nothing: it differs in ${difference}`,
  );
  if (plan?.planned?.unlike !== undefined)
    notices.push(
      `this rerun will mend nothing in a merge: it differs from the first run in ${plan.planned.unlike}`,
    );
  for (const rerun of reruns) {
    const keys = narrowedOtherwise(plan ?? rerun, rerun);
    const names = unique(
      rerun.executions.filter((test) => keys.has(testKey(test))).map((test) => displayName(test)),
    );
    if (names.length > 0)
      notices.push(
        `the rerun in ${rerun.folder} does not count for ${listSome(names)}: --case or an ignore list gave it other cases`,
      );
  }
  return notices;
}

function caseNotices(tests: readonly TestResult[]): string[] {
  const unobserved = tests.flatMap((test) => {
    const why = test.parts
      .flatMap(({ counted }) => counted)
      .find(({ whyUnobserved }) => whyUnobserved)?.whyUnobserved;
    return why === undefined ? [] : { test, why };
  });
  const notices = [...groupBy(unobserved, ({ why }) => why)].map(
    ([why, same]) =>
      `the cases of ${listSome(same.map(({ test }) => displayName(test)))} could not be observed: ${why}`,
  );
  for (const test of tests) {
    for (const notice of unique(
      test.parts.flatMap(({ executions }) => executions.flatMap((own) => own.notice ?? [])),
    ))
      notices.push(`${displayName(test)}: ${notice}`);
    const faults = test.parts
      .flatMap(({ executions, outcome }) => (hasNoResult(outcome) ? [] : executions))
      .flatMap(({ caseResults = [], voided }) =>
        voided ? [] : caseResults.filter(({ status, diagnosis }) => status === 'skipped' && diagnosis),
      );
    if (faults[0]?.diagnosis && !test.cases?.missing) {
      const names = listSome(unique(faults.map(({ name }) => name)), 3);
      notices.push(
        `${displayName(test)}: ${names} skipped for ${faults[0].diagnosis.summary}, and ran again`,
      );
    }
  }
  return notices;
}

/** For a merge that passes: the shards that on their own did not, because all of their tests were skipped. */
export function idleShardNotices(latest: readonly RunRecord[]): string[] {
  return latest
    .filter(
      ({ finished, stopped, executions }) =>
        finished?.exitCode === ExitCode.unproven &&
        !stopped &&
        executions.some(({ status, cases }) => status === 'skipped' || cases?.skipped),
    )
    .map(
      ({ header: { shard, host } }) =>
        `shard ${shard.index}/${shard.total} proved nothing: everything that it ran on ${host} was skipped`,
    );
}
