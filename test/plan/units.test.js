// Which tests share a batch, and what a repeated test brings along.
import t from 'tap';
import { assignTestIds } from '../../dist/model/tests.js';
import { Relations } from '../../dist/plan/relations.js';
import { neededToRepeat } from '../../dist/plan/repeats.js';
import { formUnits, listMembers } from '../../dist/plan/units.js';
import { listed } from '../support/model.js';
import { Sandbox } from '../support/sandbox.js';

const namesOf = (tests) =>
  tests
    .map(({ name }) => name)
    .sort()
    .join(' ');

function suite(entries) {
  const tests = assignTestIds(
    'c',
    Object.entries(entries).map(([name, fields]) => listed(name, fields)),
  );
  const relations = new Relations(tests);
  return {
    units: formUnits(tests, relations).map((unit) => namesOf(listMembers([unit]))),
    repeating: (name) =>
      namesOf(
        listMembers(formUnits(neededToRepeat(relations.named(name), relations, new Set(tests)), relations)),
      ),
  };
}

const user = { fixturesRequired: ['f'] };
const FIXTURE = {
  up: { fixturesSetup: ['f'] },
  a: user,
  b: user,
  down: { fixturesCleanup: ['f'] },
  other: {},
};

t.test('a user of a fixture repeats without the others, and a clean-up with them all', async (t) => {
  const { units, repeating } = suite(FIXTURE);
  t.same(units, ['a down up', 'b down up', 'other']);
  t.equal(repeating('a'), 'a down up');
  t.equal(repeating('down'), 'a b down up');
  t.equal(repeating('up'), 'down up');
});

t.test('what a clean-up DEPENDS on stays with every user of the fixture', async (t) => {
  const { units, repeating } = suite({
    ...FIXTURE,
    down: { ...FIXTURE.down, depends: ['other'] },
  });
  t.same(units, ['a b down other up']);
  t.equal(repeating('a'), 'a down other up');
});

t.test('a test that DEPENDS on a clean-up comes after all that it cleans up', async (t) => {
  t.same(suite({ ...FIXTURE, report: { depends: ['down'] } }).units, ['a b down report up', 'other']);
});

t.test('the units of a long chain of fixtures grow with its length, and not with its square', async (t) => {
  const links = Array.from({ length: 3000 }, (_, n) => [
    listed(`up${n}`, { fixturesSetup: [`f${n}`], fixturesRequired: [`f${n - 1}`] }),
    listed(`user${n}`, { fixturesRequired: [`f${n}`] }),
  ]);
  const tests = assignTestIds('c', links.flat());
  const units = formUnits(tests, new Relations(tests));
  t.equal(listMembers(units).length, tests.length);
  t.ok(units.flatMap((unit) => listMembers([unit])).length < 2 * tests.length);
});

t.test(
  "a clean-up's own DEPENDS on a user of its fixture is told from those that ctest derives",
  async (t) => {
    const shardsWith = async (fields) => {
      const box = new Sandbox(t);
      box.payload('bin/p', [
        ...['a', 'b'].map((name) => ({ name, FIXTURES_REQUIRED: 'f' })),
        { name: 'down', FIXTURES_CLEANUP: 'f', ...fields },
      ]);
      return (await box.json(['plan', '--shards', '2'])).shards.map(({ tests }) => namesOf(tests));
    };
    t.same(await shardsWith({}), ['a down', 'b down']);
    t.same(await shardsWith({ DEPENDS: 'a' }), ['a b down', '']);
  },
);

t.test('as in ctest, a fixture stays out if it is excluded by name, but not by label', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'up', FIXTURES_SETUP: 'f', LABELS: 'slow' },
    { name: 'a', sh: 'exit 1', FIXTURES_REQUIRED: 'f' },
  ]);
  const { out } = await box.run(['-E', 'up']);
  await box.run(['--rerun', out]);
  t.same(box.ran(), ['a', 'a'], 'also in a rerun');
  await box.run(['--label-exclude', 'slow']);
  t.same(box.ran(), ['up', 'a']);
});
