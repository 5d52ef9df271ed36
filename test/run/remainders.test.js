import fc from 'fast-check';
import t from 'tap';
import { holds, namesLeft, slicesAfter, slicesAround } from '../../dist/run/remainders.js';
import { seeded } from '../support/model.js';

const anySlice = fc
  .record({ total: fc.integer({ min: 1, max: 7 }), index: fc.nat(), cases: fc.integer({ min: 7, max: 600 }) })
  .map(({ total, index, cases }) => {
    const slice = { index: index % total, total };
    const all = Array.from({ length: cases }, (_, at) => at);
    return {
      slice,
      cases,
      own: all.filter((at) => holds(slice, at)),
      heldBy: (part) => all.filter((at) => holds(part, at)),
    };
  });
const sorted = (positions) => positions.toSorted((a, b) => a - b).join();

t.test(
  'the slices after a crash hold each later case once and never the crashed one, with or without a count',
  async (t) => {
    const property = fc.property(
      anySlice,
      fc.nat(),
      fc.boolean(),
      ({ slice, cases, own, heldBy }, pick, counted) => {
        const fatal = own[pick % own.length];
        const parts = slicesAfter(slice, fatal, fatal + 1, counted ? cases : undefined);
        const fresh = parts.map(({ selection }) => heldBy(selection.slice).filter((at) => at >= fatal));
        return (
          sorted(fresh.flat()) === sorted(own.filter((at) => at > fatal)) &&
          (counted || parts.every(({ count }) => count === undefined)) &&
          (!counted ||
            (parts.every(({ count }, at) => count === fresh[at].length) &&
              parts.length <= Math.log2(own.length) + 1))
        );
      },
    );
    t.doesNotThrow(() => fc.assert(property, seeded(500)));
  },
);

t.test('the slices around some cases hold each wanted case once, and none of those', async (t) => {
  const property = fc.property(
    anySlice,
    fc.array(fc.nat(), { maxLength: 5 }),
    ({ slice, own, heldBy }, picks) => {
      const avoided = picks.map((pick) => own[pick % own.length]);
      const wanted = own.filter((at) => !avoided.includes(at));
      const parts = slicesAround(slice, avoided, (part) => wanted.some((at) => holds(part, at)));
      return sorted(parts.flatMap(heldBy)) === sorted(wanted);
    },
  );
  t.doesNotThrow(() => fc.assert(property, seeded(200)));
});

t.test('names are left only if all that ran were planned, and a namesake is still owed', async (t) => {
  t.same(namesLeft(['a', 'b', 'c'], ['b']), ['a', 'c']);
  t.equal(namesLeft(['a', 'b'], ['z']), undefined);
  t.same(namesLeft(['d', 'a', 'd', 'z'], ['d', 'a']), ['d', 'z']);
});
