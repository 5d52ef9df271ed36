// A short filter in place of many names, and the division of cases that keeps such filters short.
import fc from 'fast-check';
import t from 'tap';
import { abbreviate } from '../../../dist/frameworks/googletest/abbreviation.js';
import { compileFilter } from '../../../dist/frameworks/googletest/filter.js';
import { inSlice } from '../../../dist/model/tests.js';
import { divideInOrder } from '../../../dist/plan/divideCases.js';
import { seeded } from '../../support/model.js';

/** Few letters, so that many names begin with others. */
const nameOf = (letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 4 });
const plainNames = fc.uniqueArray(nameOf('ab.-'), { minLength: 1, maxLength: 40, size: 'max' });
const oddNames = fc.array(nameOf('aaabbb:*?é'), { minLength: 1, maxLength: 12 });

/** The cases of a program, those that its own filter lists, and the wanted ones: every Nth from some, with holes. */
const choiceAmong = (names) =>
  fc
    .record({
      all: names,
      ownFilter: fc.constantFrom('*', 'a*:b*', '-*b', 'a*:.*-ab*:*.'),
      from: fc.nat(8),
      step: fc.integer({ min: 1, max: 4 }),
      holes: fc.array(fc.nat(20)),
    })
    .map(({ all, ownFilter, from, step, holes }) => {
      const listed = all.filter(compileFilter(ownFilter));
      const picked = listed.slice(from).filter((_, at) => at % step === 0 && !holes.includes(at / step));
      return { all, ownFilter, listed, wanted: listed.filter((name) => picked.includes(name)) };
    });

/** As GoogleTest does it: the filter first, and then the slice. */
const selectedBy = ({ filter, slices }, all) =>
  inSlice(all.filter(compileFilter(filter)), { index: 0, total: slices });
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

t.test('an abbreviation selects exactly the wanted cases', async (t) => {
  const property = fc.property(
    choiceAmong(plainNames),
    fc.boolean(),
    ({ all, ownFilter, listed, wanted }, maySlice) => {
      const short = abbreviate(wanted, listed, ownFilter, maySlice);
      return isSame(selectedBy(short, all), wanted) && (maySlice || short.slices === 1);
    },
  );
  t.doesNotThrow(() => fc.assert(property, seeded(500)));
});

t.test('with namesakes and the characters of a filter, it is exact or there is none', async (t) => {
  const property = fc.property(
    choiceAmong(oddNames),
    fc.boolean(),
    ({ all, ownFilter, listed, wanted }, maySlice) => {
      const short = abbreviate(wanted, listed, ownFilter, maySlice);
      return short === undefined || isSame(selectedBy(short, all), wanted);
    },
  );
  t.doesNotThrow(() => fc.assert(property, seeded(500)));
});

t.test(
  'a division in order gives each name to one part, also a namesake or one that is not listed',
  async (t) => {
    const property = fc.property(
      choiceAmong(oddNames),
      fc.integer({ min: 1, max: 5 }),
      ({ listed, wanted }, ways) => {
        const names = [...wanted, 'gone'];
        const parts = divideInOrder(names, listed, ways);
        const homesOf = (name) => parts.filter((part) => part.includes(name)).length;
        return (
          parts.length === ways &&
          isSame(parts.flat().sort(), names.toSorted()) &&
          names.every((name) => homesOf(name) === 1)
        );
      },
    );
    t.doesNotThrow(() => fc.assert(property, seeded()));
  },
);

t.test('each of its parts can be abbreviated', async (t) => {
  const property = fc.property(
    choiceAmong(plainNames),
    fc.integer({ min: 1, max: 5 }),
    ({ all, ownFilter, listed, wanted }, ways) =>
      divideInOrder(wanted, listed, ways).every((part) =>
        isSame(selectedBy(abbreviate(part, listed, ownFilter, true), all), part),
      ),
  );
  t.doesNotThrow(() => fc.assert(property, seeded()));
});

t.test("the parts of a shard's rest are even, and short where their names would not fit", async (t) => {
  const listed = Array.from({ length: 30_000 }, (_, at) => `Suite${Math.floor(at / 1000)}.case/${at}`);
  const rest = inSlice(listed, { index: 1, total: 2 }).slice(1234);
  const parts = divideInOrder(rest, listed, 3);
  t.strictSame(
    parts.map(({ length }) => length),
    [4589, 4589, 4588],
  );
  for (const part of parts) {
    const short = abbreviate(part, listed, '*', true);
    t.ok(short.filter.length < 1000 && isSame(selectedBy(short, listed), part));
  }
  t.equal(
    abbreviate(parts[0], listed, '*', false),
    undefined,
    'without slices, the filter would be too long',
  );
});
