// Decides whether results without a failure show that anything was tested. If they do not, the run is unproven.
import { groupBy, unique } from '../base/collections.js';
import type { Shard } from '../model/tests.js';
import { count } from '../text/phrases.js';
import { type TestResult, isDoubtful } from './model.js';

interface EvidenceMessages {
  problems: string[];
  notices: string[];
}

interface Scope {
  /** Set when the results are those of one shard among several. */
  shard?: Shard;
  /** The whole plan holds a test that is not a fixture. */
  planHasTests: boolean;
  allowSkipped: boolean;
  /** A rerun holds only some slices, and those may all be empty. */
  isRerun: boolean;
}

/** For results that all passed, failed as expected, were skipped or are disabled. */
export function weighEvidence(results: readonly TestResult[], scope: Scope): EvidenceMessages {
  const tests = results.filter(({ fixture }) => !fixture);
  const enabled = tests.filter(({ outcome }) => outcome !== 'disabled');
  const notice = (text: string): EvidenceMessages => ({ problems: [], notices: [text] });
  if (tests.length === 0 && scope.planHasTests)
    return notice('this shard is empty: the other shards hold all tests');
  if (tests.length === 0 && results.some(({ outcome }) => outcome !== 'disabled')) {
    return {
      problems: ['only fixtures were selected, and a passing fixture is not a passing test'],
      notices: [],
    };
  }
  if (enabled.length === 0)
    return notice(`nothing was tested: every test${scope.shard ? ' of this shard' : ''} is DISABLED`);
  if (!enabled.some(provesSomething)) return explainNothing(enabled, scope, '');

  const messages = [...groupBy(enabled, ({ component }) => component)].flatMap(([component, own]) => {
    // A sliced component that ran no case must not be proved by a script test of its own, or by the rest of a pool.
    const counted = own.filter(({ cases }) => cases);
    const isSliced = own.some(({ worst }) => worst.slice);
    const witnesses = isSliced && counted.length > 0 ? counted : own;
    if (witnesses.some(provesSomething)) return [];
    if (isSliced) return explainNothing(witnesses, scope, `${component}: `);
    return scope.shard
      ? []
      : { problems: [], notices: [`${component}: no test passed; all were skipped or ran no case`] };
  });
  return {
    problems: messages.flatMap(({ problems }) => problems),
    notices: messages.flatMap(({ notices }) => notices),
  };
}

function provesSomething({ outcome, cases, parts }: TestResult): boolean {
  if (outcome === 'expected-failure') return (cases?.passed ?? 0) > 0;
  if (outcome !== 'passed' && !isDoubtful(outcome)) return false;
  // A skip can be suspicious too.
  const wasSkipped = parts.every(({ counted }) => counted.every(({ status }) => status === 'skipped'));
  return !wasSkipped && (cases === undefined || cases.ran > cases.skipped);
}

function explainNothing(
  tests: readonly TestResult[],
  { shard, allowSkipped, isRerun }: Scope,
  subject: string,
): EvidenceMessages {
  const isExpected = tests.some(({ outcome }) => outcome === 'expected-failure');
  const hasSkips = tests.some(
    ({ worst, cases }) => worst.deciding?.status === 'skipped' || (cases?.skipped ?? 0) > 0,
  );
  if (isExpected || hasSkips) {
    const what = [isExpected ? 'failed as expected' : [], hasSkips ? 'was skipped' : []].flat().join(' or ');
    const text = `${subject}everything that ran ${what} (${count(tests.length, 'test')})`;
    // The plan may well give one shard nothing but known failures. The merge looks for a pass.
    return allowSkipped || (!hasSkips && (shard || isRerun))
      ? { problems: [], notices: [text] }
      : { problems: [`${text}. Pass --allow-skipped if that is expected here.`], notices: [] };
  }
  const frameworks = unique(
    tests.flatMap(
      ({ worst }) =>
        worst.deciding?.framework ?? (worst.deciding?.record.header.version === 1 ? 'GoogleTest' : []),
    ),
  );
  const noCase = ['no', frameworks.join(' or ') || [], 'case'].flat().join(' ');
  // The first slice gets a binary's first case, so it is empty only if every slice is.
  const seesAll =
    !shard ||
    (shard.index === 1 && tests.every(({ parts }) => parts.some(({ slice }) => slice?.index === 0)));
  return seesAll &&
    !(isRerun && tests.every(({ parts }) => parts.every(({ slice }) => slice && slice.index > 0)))
    ? {
        problems: [`${subject}${noCase} ran in ${count(tests.length, 'test')}. Check the filters.`],
        notices: [],
      }
    : { problems: [], notices: [`${subject}this shard's part holds ${noCase}`] };
}
