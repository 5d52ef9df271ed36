// Which cases each work item begins with, and that the record is told: a portion that is not owed could be lost unnoticed.
import t from 'tap';
import { SetupError } from '../../dist/base/errors.js';
import { Divider } from '../../dist/run/divide.js';
import { judge } from '../support/judge.js';
import { portion, record } from '../support/records.js';
import { byName, bySlice, describeItem, describePortion, shardOf } from '../support/shard.js';

function describeFact({ of, after, partial, portions }) {
  const subject = partial ? 'taken on' : after ? 'rest' : of ? describePortion(of) : 'all';
  return `${subject}: ${portions.map(describePortion).join(', ')}`;
}

function open({ lanes = 2, earlier, ...options }) {
  const shard = shardOf(t, { ...options, program: { splitsByName: true, ...options.program } });
  const leftovers = earlier ? [{ ...shard.test, history: judge(t, earlier).test.worst.history }] : [];
  return { ...shard, divider: new Divider(lanes, leftovers, shard.estimate, shard.services) };
}

/** `buildsOn`: the earlier results still count for the sweep. */
async function check(title, options, { items, owed = [], buildsOn = false }) {
  const { divider, item, test, events } = open(options);
  t.strictSame(
    {
      items: (await divider.divide([item])).map(describeItem),
      owed: events.map(describeFact),
      buildsOn: divider.findHistory(item, test) !== undefined,
    },
    { items, owed, buildsOn },
    title,
  );
}

const whole = { items: ['whole'] };
const dividedInto = (...items) => ({ items, owed: [`all: ${items.join(', ')}`] });
const halves = dividedInto('balance 0/2', 'balance 1/2');
const dependent = { others: [{ name: 'u', depends: ['t'] }] };
const namesOnly = { program: { takesSlices: false } };

// Lanes.
await check('one lane runs a test whole', { lanes: 1 }, whole);
await check('two take every second case', {}, halves);
await check("of the shard's slice", { share: bySlice(1, 3) }, dividedInto('balance 1/6', 'balance 4/6'));
await check('unless that makes more slices than there can be shards', { share: bySlice(1, 10_000) }, whole);
await check('a test is divided only if its profile allows it', { program: { splitsByName: false } }, whole);
await check('and no test depends on it', dependent, whole);
await check('with enough rounds each lane has its own', { settings: { repeat: 2 } }, whole);
await check('with fewer they share one', { settings: { repeat: 1 } }, halves);
await check(
  'a program that lists no cases runs whole',
  { ...namesOnly, listing: new SetupError('no GPU') },
  whole,
);
await check('so does a single case', { ...namesOnly, listing: 'a' }, whole);
await check('an empty share runs nothing, and owes nothing', { share: byName('') }, dividedInto());
await check('unless a test depends on it', { share: byName(''), ...dependent }, whole);

t.test('lists of names hold each case of the share once, and are counted', async (t) => {
  for (const { options, cases } of [
    { options: namesOnly, cases: 'abcd' },
    { options: { share: byName('wxyz') }, cases: 'wxyz' },
    { options: { ...namesOnly, share: bySlice(0, 2) }, cases: 'ac' },
  ]) {
    const { divider, item, events } = open(options);
    const lists = (await divider.divide([item])).map(({ portion }) => portion.selection.names);
    t.same(lists.flat().sort(), [...cases]);
    t.same(
      events[0].portions.map(({ count }) => count),
      [cases.length / 2, cases.length / 2],
    );
  }
});

t.test('a bug in the listing is not taken for a program that cannot list', async (t) => {
  const { divider, item } = open({ ...namesOnly, listing: new TypeError('a bug') });
  await t.rejects(divider.divide([item]), TypeError);
});

// Reruns.
const failed = { lanes: 1, earlier: record().run({ cases: { a: 'passed', b: 'failed', c: 'failed' } }) };
const retried = { items: ['retry bc'], owed: ['taken on: retry bc'], buildsOn: true };
await check('a rerun takes on the failed cases', failed, retried);
await check('in one process', { ...failed, lanes: 2 }, retried);
await check(
  'a test that has to write files runs whole',
  { ...failed, rules: { outputs: [{ names: ['t'], files: ['out.csv'] }] } },
  whole,
);
await check('so does one that another depends on', { ...failed, ...dependent }, whole);
await check('and one that is repeated', { ...failed, settings: { repeat: 3 } }, whole);
await check(
  'one whose process failed is divided anew',
  { earlier: record().run({ status: 'crashed' }) },
  halves,
);
await check(
  'provisional passes are left to the sweep',
  {
    earlier: record({ knownFailures: [{ case: 'b', reason: 'bug', source: 'k:1' }] }).run({
      cases: { a: 'passed', b: 'crashed' },
    }),
  },
  { items: [], buildsOn: true },
);
{
  const slices = [0, 1].map((index) => ({ reason: 'balance', slice: { index, total: 2 } }));
  await check(
    'lanes divide the one large portion that is left',
    {
      earlier: record()
        .owe(slices)
        .run({ portion: slices[0], cases: { a: 'failed' } }),
    },
    {
      items: ['balance 1/4', 'balance 3/4', 'retry a'],
      owed: ['taken on: balance 1/2, retry a', 'balance 1/2: balance 1/4, balance 3/4'],
      buildsOn: true,
    },
  );
  await check(
    'but not two',
    { earlier: record().owe([portion('ab', 'balance'), portion('cd', 'balance')]) },
    { items: ['balance ab', 'balance cd'], owed: ['taken on: balance ab, balance cd'], buildsOn: true },
  );
}

t.test('cases that must avoid a GPU stay together, and outside a rerun nothing is taken on', async (t) => {
  const { divider, item, test, events } = open({ item: { avoid: [1] } });
  const items = await divider.itemsFor(item, test, [{ test, reason: 'balance', selection: byName('ab') }]);
  t.same({ items: items.map(describeItem), events }, { items: ['balance ab'], events: [] });
});

t.test('a test that is rerun by case leaves the work item that it shared with another', async (t) => {
  const locked = { resourceLocks: ['x'] };
  const { divider, item } = open({ ...failed, properties: locked, others: [{ name: 'u', ...locked }] });
  t.same(
    (await divider.divide([item])).map(({ units }) => units.map(({ tests }) => tests[0].name)),
    [['t'], ['u']],
  );
});
