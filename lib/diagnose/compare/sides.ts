// Reads the two result folders, and decides which tests each should have a result for.
import { isDeepStrictEqual } from 'node:util';
import { ExitCode, ExpectedError } from '../../base/errors.js';
import { type Shard, testKey } from '../../model/tests.js';
import { firstHeader } from '../../record/build.js';
import { RECORD_FILE } from '../../record/events.js';
import { findRecords } from '../../record/find.js';
import type { RunRecord } from '../../record/runRecord.js';
import { type SuiteResult, type TestResult, hasNoResult } from '../../verdict/model.js';
import { reconcile } from '../../verdict/reconcile.js';
import { type Policy, judgeRecords, judgeRun } from '../../verdict/verdict.js';
import { type Stash, stashCases } from './stash.js';

export interface ComparedTest {
  suite: SuiteResult;
  test: TestResult;
  /** False for a test of another shard, when both folders hold the same single shard. */
  owed: boolean;
  /** The test's `caseResults`, if they were compressed to save memory. */
  stash?: Stash;
}

export interface Side {
  folder: string;
  records: RunRecord[];
  /** The header that describes the side's build. */
  header: RunRecord['header'];
  suites: SuiteResult[];
  entries: ComparedTest[];
  /** Why the side is incomplete. */
  problems: string[];
  /** Some records could not be read, so any test may have been in its plan. */
  hasUnreadRecords: boolean;
}

export interface Sides {
  before: Side;
  after: Side;
  /** Set when both folders hold this one shard and no other. */
  shard?: Shard;
}

export function readSides(beforeFolder: string, afterFolder: string, policy: Policy): Sides {
  const before = readSide(beforeFolder, policy);
  const shard = findOnlyShard(before);
  // A single shard may be judged again below, which stashing would make impossible.
  if (!shard) for (const entry of before.entries) entry.stash = stashCases(entry.test);
  const after = readSide(afterFolder, policy);
  // Only a single shard is taken as intended. If both sides have some shards of several, a node probably broke.
  if (!shard || !isDeepStrictEqual(shard, findOnlyShard(after))) return { before, after };
  return { before: narrowToShard(before, shard, policy), after: narrowToShard(after, shard, policy), shard };
}

/** Undefined unless the side holds one shard of several, and no other. */
function findOnlyShard({ suites, hasUnreadRecords }: Side): Shard | undefined {
  const shards = suites.flatMap(({ shards: all }) =>
    all.filter(({ state }) => state !== 'missing').map(({ index }) => ({ index, total: all.length })),
  );
  const [first] = shards;
  const isOne = shards.every((shard) => shard.total > 1 && isDeepStrictEqual(shard, first));
  return isOne && !hasUnreadRecords ? first : undefined;
}

function readSide(folder: string, policy: Policy): Side {
  const { records, rejected } = findRecords([folder]);
  const refusal = rejected.find(({ exitCode }) => records.length === 0 || exitCode === ExitCode.usage);
  if (refusal) throw refusal;
  const [first, ...others] = records.map(({ header }) => header);
  if (!first) {
    throw new ExpectedError(
      `there is no record (${RECORD_FILE}) below ${folder}. Name the --output-dir of a run, or a folder above several.`,
      ExitCode.unproven,
    );
  }
  const { suites, problems } = judgeRecords(records, rejected, policy);
  const entries = suites.flatMap((suite) => suite.tests.map((test) => ({ suite, test, owed: true })));
  const header = firstHeader([first, ...others]);
  return { folder, records, header, suites, entries, problems, hasUnreadRecords: rejected.length > 0 };
}

/** Judges the side again, as if its plans had only this shard. */
function narrowToShard(side: Side, { index, total }: Shard, policy: Policy): Side {
  const entries: ComparedTest[] = [];
  const problems: string[] = [];
  for (const suite of side.suites) {
    const shard = suite.shards[index - 1];
    const latest = shard?.attempts.at(-1);
    const plan = shard?.attempts.findLast(({ planned }) => planned);
    const tests = shard && plan ? reconcile(plan, [shard], suite.reruns, policy.allowSkipped ?? false) : [];
    const owed = new Map(tests.map((test) => [testKey(test), test]));
    for (const test of suite.tests)
      entries.push({ suite, test: owed.get(testKey(test)) ?? test, owed: owed.has(testKey(test)) });

    const lacksResults = tests.some(({ parts }) => parts.some(({ outcome }) => hasNoResult(outcome)));
    if (!latest || (suite.reruns.length > 0 && !lacksResults)) continue;
    if (!latest.finished) problems.push(`shard ${index}/${total} was killed or is still running`);
    // judgeRun takes its policy from the record.
    latest.header.allowSkipped ||= policy.allowSkipped === true;
    problems.push(...judgeRun(latest).problems);
  }
  return { ...side, entries, problems };
}
