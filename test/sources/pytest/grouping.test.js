import t from 'tap';
import { bundleCases } from '../../../dist/sources/pytest/grouping.js';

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
