// Never green on nothing: decides whether results without a failure show that anything was tested.
import { groupBy } from '../base/collections.js';
import type { Shard } from '../model/tests.js';
import { count } from '../text/phrases.js';
import { type TestResult, isDoubtful } from './model.js';

export interface Findings {
  problems: string[];
  notices: string[];
}

export interface Scope {
  /** Set when the results are those of one shard among several. */
  shard?: Shard;
  /** The whole plan holds a test that is not a fixture. */
  planHasTests: boolean;
  allowSkipped: boolean;
  /** It holds only some slices, and those may all be empty. */
  isRerun: boolean;
}

/** For results that all passed, were skipped or are disabled. */
export function weighEvidence(results: readonly TestResult[], scope: Scope): Findings {
  const tests = results.filter(({ fixture }) => !fixture);
  const enabled = tests.filter(({ outcome }) => outcome !== 'disabled');
  const notice = (text: string): Findings => ({ problems: [], notices: [text] });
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

  const findings = [...groupBy(enabled, ({ component }) => component)].flatMap(([component, own]) => {
    // A GoogleTest component that ran nothing must not hide behind a script of its own, or behind a pool.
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
    problems: findings.flatMap(({ problems }) => problems),
    notices: findings.flatMap(({ notices }) => notices),
  };
}

function provesSomething({ outcome, cases }: TestResult): boolean {
  return (outcome === 'passed' || isDoubtful(outcome)) && (cases === undefined || cases.ran > cases.skipped);
}

function explainNothing(
  tests: readonly TestResult[],
  { shard, allowSkipped, isRerun }: Scope,
  subject: string,
): Findings {
  if (tests.some(({ outcome, cases }) => outcome === 'skipped' || (cases?.skipped ?? 0) > 0)) {
    const text = `${subject}everything that ran was skipped (${count(tests.length, 'test')})`;
    return allowSkipped
      ? { problems: [], notices: [text] }
      : { problems: [`${text}. Pass --allow-skipped if that is expected here.`], notices: [] };
  }
  // The first slice gets a binary's first case, so it is empty only if every slice is.
  const seesAll =
    !shard ||
    (shard.index === 1 && tests.every(({ parts }) => parts.some(({ slice }) => slice?.index === 0)));
  return seesAll &&
    !(isRerun && tests.every(({ parts }) => parts.every(({ slice }) => slice && slice.index > 0)))
    ? {
        problems: [
          `${subject}no GoogleTest case ran in ${count(tests.length, 'entry', 'entries')}. Check the filters.`,
        ],
        notices: [],
      }
    : { problems: [], notices: [`${subject}this shard's part holds no GoogleTest case`] };
}
