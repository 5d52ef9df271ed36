// Proves that the shards' shares of a test add up to all of its cases, each once.
import { groupBy, sum } from '../base/collections.js';
import { displayName } from '../model/tests.js';
import { NameSet, addDigests } from '../plan/caseNames.js';
import { readCaseFile } from '../record/caseFiles.js';
import { count, listSome } from '../text/phrases.js';
import { type Part, type ShardResult, type SuiteResult, type TestResult, needsRerun } from './model.js';
import { isPlaced, readShare, sharesOf } from './shares.js';

interface Findings {
  problems: string[];
  notices: string[];
}

const LIKELY_CAUSE = 'Their builds, GPUs or environments differ, or the program draws its cases at random.';

/** Up to this part of the cases, names that are in two slices may be different cases of one name. */
const MOST_NAMESAKES = 1 / 20;

export function checkCaseCoverage(suite: Pick<SuiteResult, 'planned' | 'shards' | 'tests'>): Findings {
  const findings: Findings = { problems: [], notices: [] };
  for (const test of suite.tests) {
    if (!test.parts[0]?.slice) continue;
    if (isPlaced(suite, test)) findings.problems.push(...checkPlaced(test, suite.shards));
    else if (test.parts.length > 1) checkSlices(test, findings);
  }
  return findings;
}

function checkPlaced(test: TestResult, shards: readonly ShardResult[]): string[] {
  const name = displayName(test);
  const parts = test.parts.map((part) => ({ part, shares: sharesOf(test, part, shards) }));
  const listings = parts.flatMap(({ part, shares }) =>
    shares.flatMap(({ listed }) => (listed ? { shard: part.shard, listed } : [])),
  );
  const alike = [...groupBy(listings, ({ listed }) => listed.digest).values()];
  if (alike.length > 1) {
    const told = alike.map(
      (same) =>
        `${same.length > 1 ? 'shards' : 'shard'} ${listSome(same.map(({ shard }) => String(shard)))} ` +
        `listed ${count(same[0].listed.count, 'case')}`,
    );
    const sameCount = new Set(listings.map(({ listed }) => listed.count)).size === 1;
    return [
      `the shards saw different cases of ${name}: ${listSome(told)}${sameCount ? ', with other names' : ''}. ${LIKELY_CAUSE}`,
    ];
  }

  const problems = parts.flatMap(({ part, shares }) => {
    const unrun = isSettled(part) ? describeUnrun(part, shares[0]?.own) : undefined;
    return unrun ? `${name}: shard ${part.shard} has no result for ${unrun}` : [];
  });
  const listed = listings[0]?.listed;
  const owned = parts.flatMap(({ part, shares }) => (wasRerun(part) ? [] : (shares[0]?.own ?? [])));
  if (listed && owned.length === test.parts[0]?.slice?.total && addDigests(owned).digest !== listed.digest) {
    problems.push(
      `${name}: the shards' shares do not add up to its ${count(listed.count, 'case')}. Do they run the same version of rocm-ctest?`,
    );
  }
  return problems;
}

/** The cases of a share that are in no case file. Without those files, only the counts can tell. */
function describeUnrun(part: Part, own: Parameters<typeof readShare>[0] | undefined): string | undefined {
  if (!own) return undefined;
  const ran = casesRunIn(part);
  if (!ran) {
    const short = part.cases ? own.count - part.cases.ran : 0;
    return short > 0 ? `${short} of its ${count(own.count, 'case')}` : undefined;
  }
  if (ran.names.digest().digest === own.digest) return undefined;
  const unrun = readShare(own)?.filter((name) => !ran.names.has(name));
  if (!unrun) return ran.names.size > own.count ? undefined : `some of its ${count(own.count, 'case')}`;
  return unrun.length > 0 ? `${count(unrun.length, 'case')} of its share: ${listSome(unrun, 3)}` : undefined;
}

/** Slices are cut by position, so they fit together only if every shard had the same list. */
function checkSlices(test: TestResult, { problems, notices }: Findings): void {
  const total = test.parts[0]?.slice?.total;
  const slices = test.parts.flatMap((part) => {
    // A program that runs several lists, or ignores its slice, gives no single list to reason about.
    const isOneList = part.counted.every(({ severalRuns, ignoredSlice }) => !severalRuns && !ignoredSlice);
    const ran = part.slice?.total === total && isSettled(part) && isOneList ? casesRunIn(part) : undefined;
    return ran ? { ...ran, index: part.slice?.index ?? 0, shard: part.shard } : [];
  });
  if (slices.length < 2) return;
  slices.sort((a, b) => a.index - b.index);
  const differ = `the shards saw different cases of ${displayName(test)}`;

  // An earlier slice holds as many cases as a later one, or one more. Each holds from `size` to `lines`.
  for (const [position, early] of slices.entries()) {
    const late = slices
      .slice(position + 1)
      .find(({ names, lines }) => names.size > early.lines || lines + 1 < early.names.size);
    if (!late) continue;
    problems.push(
      `${differ}: shard ${early.shard} ran ${early.names.size} and shard ${late.shard} ran ${late.names.size}, ` +
        `which are not slices of one list. ${LIKELY_CAUSE}`,
    );
    return;
  }

  const all = sum(slices, ({ names }) => names.size);
  const twice = all - NameSet.union(slices.map(({ names }) => names)).size;
  if (twice === 0) return;
  // Where one list has a case more, two slices run the same cases from there to their end.
  const example = slices
    .flatMap((slice) => slice.last.map((name) => ({ slice, name })))
    .find(({ slice, name }) => slices.some((other) => other !== slice && other.names.has(name)))?.name;
  const overlap = `${count(twice, 'case')} ran in more than one shard`;
  if (example !== undefined || twice > Math.max(2, all * MOST_NAMESAKES))
    problems.push(`${differ}: ${overlap}${example ? `, such as ${example}` : ''}. ${LIKELY_CAUSE}`);
  else
    notices.push(`${displayName(test)}: ${overlap}. Some cases share a name, or the shards' lists differ.`);
}

/** A part that fails or lacks cases is not green anyway, and may have ended early. */
function isSettled({ outcome, cases }: Part): boolean {
  return !needsRerun(outcome) && outcome !== 'disabled' && !cases?.missing;
}

function wasRerun({ executions }: Part): boolean {
  return executions.some(({ record }) => record.planned?.rerunOf);
}

/** Undefined unless every case that ran is in a case file. `last` has the last name of each file. */
function casesRunIn({ counted }: Part): { names: NameSet; lines: number; last: string[] } | undefined {
  const ran = { names: new NameSet(), lines: 0, last: [] as string[] };
  for (const { caseFile, cases } of counted) {
    if (caseFile === undefined) return undefined;
    let [lines, last] = [0, ''];
    for (const { name } of readCaseFile(caseFile)) {
      ran.names.add((last = name));
      lines++;
    }
    if (lines < (cases?.ran ?? 0)) return undefined;
    if (lines > 0) ran.last.push(last);
    ran.lines += lines;
  }
  return counted.length > 0 ? ran : undefined;
}
