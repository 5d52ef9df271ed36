// The beginnings and results that the rows of the verdict's tables share. The program's cases are a, b, c and d.
import { portion, record } from './records.js';

export const knowing = (...names) =>
  record({ knownFailures: names.map((name) => ({ case: name, reason: 'bug', source: 'k:1' })) });
export const failed = (first = record()) => first.run({ cases: { a: 'passed', b: 'failed' } });
export const crashed = (first = record()) =>
  first.run({ cases: { a: 'passed', b: 'crashed' }, rest: [portion('cd')] });
export const rest = { portion: portion('cd'), cases: { c: 'passed', d: 'skipped' } };
export const retry = (b, fields) => ({ attempt: 2, portion: portion('b', 'retry'), cases: { b }, ...fields });
export const confirm = (a, fields) => ({
  attempt: 2,
  portion: portion('a', 'confirm'),
  cases: { a },
  ...fields,
});
export const stillFailed = {
  outcome: 'failed',
  cases: { b: 'failed' },
  totals: { passed: 1, failed: 1 },
  left: 'retry b',
};
export const mended = { outcome: 'flaky', cases: { b: 'flaky' }, totals: { passed: 2 } };

export const halves = [portion('x', 'balance'), portion('y', 'balance')];
export const half = (at, fields) => ({ portion: halves[at], cases: { ['xy'[at]]: 'passed' }, ...fields });
export const divided = () => record().owe(halves).run(half(0));
export const unconfirmed = {
  outcome: 'missing',
  cases: { b: 'flaky' },
  totals: { passed: 3, skipped: 1 },
  left: 'confirm a',
};

/** Cases such as a0 to a7, all with one status. */
export const many = (letter, status, amount = 8) =>
  Object.fromEntries(Array.from({ length: amount }, (_, n) => [`${letter}${n}`, status]));
