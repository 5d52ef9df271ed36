// What can be told about pytest and Catch2 without starting them.
import t from 'tap';
import * as catch2Command from '../../dist/frameworks/catch2/command.js';
import { catch2 } from '../../dist/frameworks/catch2/index.js';
import { parseCommand } from '../../dist/frameworks/pytest/command.js';
import { pytest } from '../../dist/frameworks/pytest/index.js';
import { bundleCases } from '../../dist/sources/pytest/grouping.js';

/** The same whether the output comes whole or a byte at a time. */
function summaryOf(t, framework, text) {
  const [whole, split] = [framework.readSummary(), framework.readSummary()];
  whole.feed(Buffer.from(text));
  for (const byte of Buffer.from(text)) split.feed(Buffer.from([byte]));
  const summary = whole.end();
  t.same(split.end(), summary);
  return summary;
}

t.test('only a command that runs cases with pytest is taken for one', async (t) => {
  const kindOf = (line) => parseCommand(line.split(' '))?.isolated;
  for (const line of [
    'pytest',
    '/v/bin/pytest-3 -x',
    'python3.12 -B -W ignore::ImportWarning -m pytest a',
    'python -um pytest',
    'python3 /v/bin/pytest',
  ])
    t.equal(kindOf(line), false, line);
  for (const line of ['python3 -I -m pytest', 'python3 -BE -m pytest', 'python3 -Im pytest'])
    t.equal(kindOf(line), true, line);
  for (const line of [
    'python3 run.py -m pytest',
    'python3 -m pytest_x',
    'python3 -c pytest',
    'mpirun pytest',
    'pytest --version',
    'pytest --co',
  ])
    t.equal(kindOf(line), undefined, line);
});

t.test(
  "pytest's counts are found in any output, and other programs' words are not taken for them",
  async (t) => {
    const start = '=== test session starts ===\n';
    t.match(
      summaryOf(
        t,
        pytest,
        `${start}== 1 failed, 2 passed, 1 xfailed, 3 warnings, 1 error in 61.00s (0:01:01) ==\n`,
      ),
      {
        cases: { ran: 5, passed: 2, skipped: 1, failed: 2 },
        progress: 'complete',
      },
    );
    t.match(summaryOf(t, pytest, 's\n2 skipped in 0.01s'), { cases: { ran: 2, skipped: 2 } });
    t.match(summaryOf(t, pytest, `${start}== 3 deselected in 0.01 seconds ==\n`), {
      cases: { ran: 0 },
      progress: 'complete',
    });
    t.match(summaryOf(t, pytest, `${start}a.py .`), { progress: 'in-case' });
    t.match(summaryOf(t, pytest, `${start}== 3 tests collected in 0.01s ==\n`), {
      cases: undefined,
      progress: 'complete',
    });
    for (const text of [
      '=== kernel finished in 0.25s ===\n',
      '3 files processed in 1.5s\n',
      '2 warnings in 0.10s\n',
    ])
      t.equal(summaryOf(t, pytest, text), undefined, text);
  },
);

t.test("Catch2's counts likewise", async (t) => {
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
  const only = (...args) => catch2Command.onlyCaseOf(catch2Command.parseCommand(['program', ...args]));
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

t.test('a file is one test, unless workers or the profile call for more', async (t) => {
  const cases = (file, amount, group) =>
    Array.from({ length: amount }, (_, index) => `${file}::t[${index}]`).map((name) => ({
      name,
      group: group ?? name,
    }));
  const sizes = (...args) =>
    Object.fromEntries(bundleCases(...args).map(({ name, cases: own }) => [name, own.length]));
  const all = [...cases('big.py', 1000), ...cases('small.py', 5), ...cases('shared.py', 995, 'shared.py')];
  t.same(sizes(all, 1, []), { 'big.py': 1000, 'small.py': 5, 'shared.py': 995 });
  t.same(sizes(all, 2, []), {
    'big.py (part 1 of 2)': 500,
    'big.py (part 2 of 2)': 500,
    'small.py': 5,
    'shared.py': 995,
  });
  const partsOf = (order) =>
    Object.fromEntries(bundleCases(order, 2, []).map(({ name, targets }) => [name, targets.sort()]));
  t.same(partsOf(all.toReversed()), partsOf(all));
  t.same(sizes([...cases('slow/a.py', 2), ...cases('slower.py', 2)], 1, ['slow']), {
    'slow/a.py::t[0]': 1,
    'slow/a.py::t[1]': 1,
    'slower.py': 2,
  });
});
