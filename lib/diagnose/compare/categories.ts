// What can become of a test or a case between two runs.
import { isFailure } from '../../model/status.js';
import { type Outcome, hasNoResult, isDoubtful } from '../../verdict/model.js';

export const CATEGORIES = [
  'newlyFailing',
  'fixed',
  'stillFailing',
  'newlyExpected',
  'newlyDoubtful',
  'newlySkipped',
  'noLongerSkipped',
  'added',
  'removed',
  'slower',
  'uncompared',
] as const;
export type ChangeCategory = (typeof CATEGORIES)[number];

export type OutcomeClass = 'passing' | 'doubtful' | 'failing' | 'expected' | 'skipped' | 'absent' | 'unknown';

export function emptyLists<T>(): Record<ChangeCategory, T[]> {
  return Object.fromEntries(CATEGORIES.map((name) => [name, [] as T[]])) as Record<ChangeCategory, T[]>;
}

export function classifyOutcome(outcome: Outcome, strict: boolean): OutcomeClass {
  if (isFailure(outcome)) return 'failing';
  if (hasNoResult(outcome)) return 'unknown';
  if (isDoubtful(outcome)) return strict ? 'failing' : 'doubtful';
  if (outcome === 'expected-failure') return 'expected';
  return outcome === 'passed' ? 'passing' : 'skipped';
}

export function categorize(before: OutcomeClass, after: OutcomeClass): ChangeCategory[] {
  if (before === 'absent') return after === 'failing' ? ['newlyFailing', 'added'] : ['added'];
  if (after === 'absent') return ['removed'];
  if (before === 'unknown' || after === 'unknown') return ['uncompared'];
  const failedBefore = before === 'failing' || before === 'expected';
  if (after === 'failing') return [failedBefore ? 'stillFailing' : 'newlyFailing'];
  if (after === 'expected') return [failedBefore ? 'stillFailing' : 'newlyExpected'];
  if (before === after) return [];
  if (after === 'skipped') return ['newlySkipped'];
  if (after === 'doubtful') return ['newlyDoubtful'];
  if (before === 'doubtful') return [];
  return [failedBefore ? 'fixed' : 'noLongerSkipped'];
}
