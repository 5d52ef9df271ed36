// Proves that the shards' shares of a test add up to all of its cases, each once.
import { greatest, groupBy, sum } from '../base/collections.js';
import { isFile } from '../base/files.js';
import { displayName } from '../model/tests.js';
import { NameSet, addDigests } from '../plan/caseNames.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { count, listSome } from '../text/phrases.js';
import { type Part, type ShardResult, type SuiteResult, type TestResult, needsRerun } from './model.js';
import { isPlaced, listShares } from './shares.js';

const LIKELY_CAUSE = 'Their builds, GPUs or environments differ, or the program draws its cases at random.';

/** Names the tests whose slices were checked for overlap only by a sample, because case files are lost. */
export function uncomparedSlices(tests: readonly TestResult[]): string[] {
  const isLost = ({ caseFile }: Execution): boolean => caseFile !== undefined && !isFile(caseFile);
  const names = tests
    .filter(({ parts }) => parts[0]?.slice && parts.flatMap(({ counted }) => counted).length > 1)
    .filter(({ parts }) => parts.some(({ counted }) => counted.some(isLost)))
    .map((test) => displayName(test));
  return names.length > 0
    ? [`case files are missing, so the slices of ${listSome(names)} could not be compared in full`]
    : [];
}

/** Returns the problems. */
export function checkCaseCoverage(suite: Pick<SuiteResult, 'planned' | 'shards' | 'tests'>): string[] {
  return suite.tests.flatMap((test) => {
    if (test.parts[0]?.slice && isPlaced(suite, test)) return checkPlaced(test, suite.shards);
    return checkSlices(test) ?? [];
  });
}

function checkPlaced(test: TestResult, shards: readonly ShardResult[]): string[] {
  const name = displayName(test);
  const parts = test.parts.map((part) => ({ part, shares: listShares(test, part, shards) }));
  const listings = parts.flatMap(({ part, shares }) =>
    shares.flatMap(({ listed }) => (listed ? { shard: part.shard, listed } : [])),
  );
  const alike = [...groupBy(listings, ({ listed }) => listed.digest).values()];
  if (alike.length > 1) {
    const phrases = alike.map(
      (same) =>
        `${same.length > 1 ? 'shards' : 'shard'} ${listSome(same.map(({ shard }) => String(shard)))} ` +
        `listed ${count(same[0].listed.count, 'case')}`,
    );
    const sameCount = new Set(listings.map(({ listed }) => listed.count)).size === 1;
    return [
      `the shards saw different cases of ${name}: ${listSome(phrases)}${sameCount ? ', with other names' : ''}. ${LIKELY_CAUSE}`,
    ];
  }

  const listed = listings[0]?.listed;
  const owned = parts.flatMap(({ part, shares }) => (wasRerun(part) ? [] : (shares[0]?.own ?? [])));
  if (!listed || owned.length !== test.parts[0]?.slice?.total || addDigests(owned).digest === listed.digest)
    return [];
  return [
    `${name}: the shards' shares do not add up to its ${count(listed.count, 'case')}. Do they run the same version of rocm-ctest?`,
  ];
}

/** Slices are cut by position, so they fit together only if every process had the same list. */
function checkSlices(test: TestResult): string | undefined {
  if (test.parts.length === 1 && (test.parts[0]?.counted.length ?? 0) < 2) return undefined;
  // A part that fails or lacks cases is not green anyway.
  const executions = test.parts
    .flatMap(({ outcome, counted }) => (needsRerun(outcome) ? [] : counted))
    // A program that runs several lists, or ignores its slice, gives no single list to reason about.
    .filter(
      ({ caseFile, cases, severalRuns, ignoredSlice }) =>
        (caseFile ?? cases?.ran === 0) && !severalRuns && !ignoredSlice,
    );
  const slices = executions.flatMap((execution) => {
    const { portion, cases, unreached, status } = execution;
    const slice = portion ? portion.reason === 'balance' && portion.slice : execution.slice;
    const size = (cases?.ran ?? 0) + (unreached ? (unreached.count ?? NaN) : 0);
    const isKnown = execution.framework !== undefined && (status !== 'skipped' || size > 0);
    return slice && slice.total > 1 && isKnown ? { ...slice, size } : [];
  });
  if (slices.length < 2) return undefined;
  const differ = `the ${test.parts.length > 1 ? 'shards' : 'lanes'} saw different cases of ${displayName(test)}`;

  // Each slice's size bounds the length of the list that it was cut from, and those bounds must agree.
  const longest = greatest(slices, ({ index, total, size }) => (size > 0 ? index + (size - 1) * total : -1));
  const least = longest && longest.size > 0 ? longest.index + (longest.size - 1) * longest.total + 1 : 0;
  const short = slices.find(({ index, total, size }) => index + size * total < least);
  if (longest && short) {
    const phrases = [short, longest].map(
      ({ index, total, size }) => `slice ${index + 1}/${total} held ${size}`,
    );
    return `${differ}: ${phrases.join(' and ')}, which are not slices of one list. ${LIKELY_CAUSE}`;
  }

  // A resume may repeat its slice's cases, so the two share a set. `counted` has a resume right after its slice.
  const ran: NameSet[] = [];
  for (const { portion, caseFile = '', nameSample = [] } of executions) {
    if (portion?.reason !== 'resume' || ran.length === 0) ran.push(new NameSet());
    for (const { name } of readCaseFile(caseFile)) ran.at(-1)?.add(name);
    for (const hash of nameSample) ran.at(-1)?.addHash(hash);
  }
  const twice = sum(ran, ({ size }) => size) - NameSet.union(ran).size;
  if (twice === 0) return undefined;
  return `${differ}: ${count(twice, 'case')} ran in more than one slice, so others may have run in none. ${LIKELY_CAUSE} If two cases share a name, rename one.`;
}

function wasRerun({ executions }: Part): boolean {
  return executions.some(({ record }) => record.planned?.rerunOf);
}
