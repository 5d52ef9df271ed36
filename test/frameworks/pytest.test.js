import t from 'tap';
import { parseCommand } from '../../dist/frameworks/pytest/command.js';
import { pytest } from '../../dist/frameworks/pytest/index.js';
import { summaryOf } from '../support/summaries.js';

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
