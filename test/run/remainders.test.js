// Which cases a process has left, and which of those are worth another.
import t from 'tap';
import { findRest, namesLeft } from '../../dist/run/remainders.js';
import { record } from '../support/records.js';
import { shardOf } from '../support/shard.js';

t.test('names are left only if all that ran were planned, and a namesake is still owed', async (t) => {
  t.same(namesLeft(['a', 'b', 'c'], ['b']), ['a', 'c']);
  t.equal(namesLeft(['a', 'b'], ['z']), undefined);
  t.same(namesLeft(['d', 'a', 'd', 'z'], ['d', 'a']), ['d', 'z']);
});

t.test('the cases of a suite whose set-up is broken stay owed, and get no process', async (t) => {
  const listing = ['A.a', 'B.a', 'B.b', 'BB.a'];
  for (const { title, ran, brokenSuite, runs, owed } of [
    { title: 'a suite in the middle', ran: 1, brokenSuite: 'B', runs: [['BB.a']], owed: [1, 2] },
    { title: 'the first', ran: 0, brokenSuite: 'A', runs: [['B.a', 'B.b', 'BB.a']], owed: [3, 1] },
    { title: 'the last', ran: 3, brokenSuite: 'BB', runs: [], owed: [1] },
    { title: 'none', ran: 2, runs: [['B.b', 'BB.a']], owed: [2] },
    { title: 'a process that got nowhere, for no known reason', ran: 0 },
  ]) {
    const cases = Object.fromEntries(listing.slice(0, ran).map((name) => [name, 'passed']));
    const soFar = record().run({ cases, status: 'crashed', unreached: { count: listing.length - ran } });
    const { item, test, services, events } = shardOf(t, { soFar, listing });
    const [execution] = services.recorder.record.executions;
    const rest = await findRest(execution, undefined, { item, test, brokenSuite }, services);
    t.strictSame(
      {
        runs: rest?.map(({ selection }) => selection.names),
        owed: events[0]?.portions.map(({ count }) => count),
      },
      { runs, owed },
      title,
    );
  }
});
