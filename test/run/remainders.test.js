import fc from 'fast-check';
import t from 'tap';
import { beyond, namesLeft, remaindersByPosition } from '../../dist/run/execution/remainders.js';
import { levelOf } from '../../dist/run/schedule/level.js';
import { seeded } from '../support/model.js';

const positionsIn = ({ index, total }, cases) =>
  Array.from({ length: cases }, (_, at) => at).filter((at) => at % total === index);

t.test(
  'the halves after a crash hold each later case once and never the crashed one, with or without a count',
  async (t) => {
    const property = fc.property(
      fc.integer({ min: 1, max: 7 }),
      fc.nat(),
      fc.integer({ min: 7, max: 600 }),
      fc.nat(),
      fc.boolean(),
      (total, index, cases, pick, counted) => {
        const slice = { index: index % total, total };
        const own = positionsIn(slice, cases);
        const position = own[pick % own.length];
        const remainders = remaindersByPosition({ slice, position, size: counted ? own.length : undefined });
        const fresh = [];
        for (const { selection, count, repeats = 0, openEnded } of remainders) {
          const held = positionsIn(selection.slice, cases);
          if (held.includes(position) || (counted && held.length !== count + repeats)) return false;
          fresh.push(...held.slice(repeats));
          if (openEnded && held.length > 0) remainders.push(...beyond(selection.slice));
        }
        const later = own.filter((at) => at > position);
        return (
          fresh.sort((a, b) => a - b).join() === later.join() &&
          remainders.length <= Math.log2(own.length) + 2
        );
      },
    );
    t.doesNotThrow(() => fc.assert(property, seeded(500)));
  },
);

t.test('names are left only if all that ran were planned', async (t) => {
  t.same(namesLeft(['a', 'b', 'c'], ['b']), ['a', 'c']);
  t.equal(namesLeft(['a', 'b'], ['z']), undefined);
});

t.test('lanes level out where the start-up of each taker is paid for', async (t) => {
  const level = (...args) => Number(levelOf(...args).toFixed(3));
  t.equal(level([37, 0, 0, 0], 1), 10);
  t.equal(level([5, 0], 10), 5);
  t.equal(level([10, 9.5, 0], 1), 6.833);
});
