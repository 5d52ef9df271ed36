import t from 'tap';
import { MessageBudget } from '../../../dist/run/output/messageBudget.js';

const failure = (name, message, kind = 'assertion') => ({
  name,
  status: 'failed',
  message,
  diagnosis: { kind, summary: `an ${kind}`, line: message },
});

function spent() {
  const budget = new MessageBudget();
  const lengths = Array.from({ length: 10_003 }, (_, n) =>
    budget.shorten(failure('q/gemm.a/1', `${n} ${'x'.repeat(9000)}`)),
  ).map(({ message }) => message.length);
  return { budget, lengths };
}

t.test('messages get shorter, and then only examples keep theirs', async (t) => {
  const { budget, lengths } = spent();
  t.same([lengths[499], lengths[500], lengths.at(-1)], [8000, 400, 400]);
  const late = budget.shorten(failure('q/gemm.a/2', 'off by 3'));
  t.strictSame(
    [late.message, late.diagnosis.line, late.diagnosis.summary],
    [undefined, undefined, 'an assertion'],
  );
  t.equal(budget.shorten(failure('q/trsm.a/1', 'off by 4')).message, 'off by 4', 'another routine');
  t.equal(
    budget.shorten(failure('q/gemm.a/3', 'no memory', 'out-of-memory')).message,
    'no memory',
    'another cause',
  );
});

t.test('a message that repeats is kept', async (t) => {
  const budget = new MessageBudget();
  const all = Array.from({ length: 11_000 }, () => budget.shorten(failure('q/gemm.a/1', 'no memory')));
  t.ok(all.every(({ message, diagnosis }) => message === 'no memory' && diagnosis.line === message));
});

t.test('a vague failure keeps the words by which it is grouped', async (t) => {
  const { budget } = spent();
  const all = [1, 2, 3, 4].map((n) => budget.shorten(failure('S.a', `off by ${n}`, 'failed-case')));
  t.same(
    all.map(({ diagnosis }) => diagnosis.line),
    ['off by 1', 'off by 2', 'off by 3', 'off by N'],
  );
});
