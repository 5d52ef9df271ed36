import t from 'tap';
import * as catch2Command from '../../dist/frameworks/catch2/command.js';
import { catch2 } from '../../dist/frameworks/catch2/index.js';
import { summaryOf } from '../support/summaries.js';

t.test("Catch2's counts are read from its output", async (t) => {
  const rule = `${'='.repeat(79)}\n`;
  t.match(
    summaryOf(t, catch2, `${rule}test cases: 10 |  5 passed | 3 failed | 1 skipped | 1 failed as expected\n`),
    {
      cases: { ran: 10, passed: 6, skipped: 1, failed: 3 },
    },
  );
  t.match(summaryOf(t, catch2, `${rule}No tests ran\n`), { cases: { ran: 0 } });
  t.match(summaryOf(t, catch2, 'Randomness seeded to: 5\n'), { progress: 'in-case' });
  for (const text of [
    'Filters: 3\n',
    'RNG seed: 4\n',
    'No tests ran\n',
    'Passed 3 test cases\n',
    `${'-'.repeat(79)}\ntable\n`,
  ])
    t.equal(summaryOf(t, catch2, text), undefined, text);
});

t.test('a Catch2 command names one case only if its one filter is a plain name', async (t) => {
  const only = (...args) => catch2Command.findSingleCase(catch2Command.parseCommand(['program', ...args]));
  t.equal(only('a - T<b\\, c> \\[3\\]', '-r', 'junit', '--out=x'), 'a - T<b, c> [3]');
  t.equal(only('--order', 'lex', '"a [b]"'), 'a [b]');
  for (const args of [
    [],
    ['a,b'],
    ['a', 'b'],
    ['a*'],
    ['[tag]'],
    ['a [tag]'],
    ['~a'],
    ['-f', 'file'],
    ['--own', 'a'],
  ])
    t.equal(only(...args), undefined, args.join(' '));
});
