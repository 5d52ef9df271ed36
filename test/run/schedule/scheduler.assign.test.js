// Single steps of the scheduler, where scheduler.test.js plays whole runs: what stops a run, and what a lane may take.
import t from 'tap';
import { listMembers } from '../../../dist/plan/units.js';
import { Scheduler } from '../../../dist/run/schedule/scheduler.js';
import { itemsOf } from '../../support/workItems.js';

function start(specs, { retries, lanes = [], mostUnits = 1, ...options } = {}) {
  const { items } = itemsOf(specs, { retries });
  const scheduler = new Scheduler(items, {
    lanes,
    getParallelism: () => 1,
    getMaxUnits: () => mostUnits,
    lacksGpus() {},
    ...options,
  });
  /** Gives the task's first test this status. */
  const end = (task, status) => {
    const [item] = task.items;
    const result = { test: listMembers(item.units)[0], status, seconds: 1 };
    if (status === 'failed') scheduler.noteFailure(task, item, result.test);
    scheduler.settle(task, { results: [result], killed: false, ending: 'ended', errorOutput: '' });
  };
  return { scheduler, end };
}

const namesIn = ({ items }) => items.flatMap(({ units }) => listMembers(units).map(({ name }) => name));

t.test('--max-failures counts the tests and cases that failed their last attempt', async (t) => {
  const actionsFor = (names, options) => {
    const { scheduler } = start(['t'], { maxFailures: 2, ...options });
    const [task] = scheduler.assign();
    const [item] = task.items;
    return names.map((name) => scheduler.noteFailure(task, item, item.units[0].tests[0], name));
  };
  t.same(actionsFor(['a', 'a', 'b']), [undefined, undefined, 'stop']);
  t.same(actionsFor(['a', 'b'], { retries: 1 }), [undefined, undefined]);
  t.same(actionsFor(['a', 'b', 'c'], { lanes: [1, 2] }), [undefined, 'halt', undefined]);
});

t.test(
  'after a failure, --repeat runs all its rounds and --until-failure only finishes the first',
  async (t) => {
    for (const { untilFailure, failsIn, ran } of [
      { untilFailure: false, failsIn: 2, ran: 'a1 b1 a2 b2 a3 b3' },
      { untilFailure: true, failsIn: 1, ran: 'a1 b1' },
      { untilFailure: true, failsIn: 2, ran: 'a1 b1 a2' },
    ]) {
      const { scheduler, end } = start(['a', 'b'], { rounds: 3, untilFailure });
      const runs = [];
      for (let [task] = scheduler.assign(); task; [task] = scheduler.assign()) {
        runs.push(`${namesIn(task)}${task.items[0].round}`);
        end(task, runs.at(-1) === `a${failsIn}` ? 'failed' : 'passed');
      }
      t.equal(runs.join(' '), ran);
    }
  },
);

t.test('no GPU is retired under --repeat', async (t) => {
  const { scheduler, end } = start([...'abcdefghij'], { lanes: [1, 2], rounds: 3 });
  for (let tasks = scheduler.assign(); tasks.length > 0; tasks = scheduler.assign())
    for (const task of tasks) end(task, task.lane === 1 ? 'failed' : 'passed');
  t.same(scheduler.retiredLanes, []);
});

t.test('nothing starts beside a test that has all GPUs', async (t) => {
  const { scheduler } = start([{ name: 't', runSerial: true }], { lanes: [1, 2] });
  t.match(scheduler.assign(), [{ lane: 0 }]);
  scheduler.add(itemsOf(['u']).items);
  t.same(scheduler.assign(), []);
});

t.test('a retry waits for another GPU, and gets no more tries than it was given', async (t) => {
  const { scheduler, end } = start(['a', 'b'], { lanes: [1, 2], retries: 1 });
  const [first, busy] = scheduler.assign();
  end(first, 'failed');
  t.same(scheduler.assign(), []);
  end(busy, 'failed');
  const retries = scheduler.assign();
  t.same(retries.map(namesIn), [busy, first].map(namesIn));
  for (const retry of retries) end(retry, 'failed');
  t.same(scheduler.assign(), []);
});

t.test('a batch stops at a failure only where that can spare tests a sick GPU', async (t) => {
  const stops = (specs, lanes) => start(specs, { lanes }).scheduler.assign()[0].stopOnFailure;
  t.ok(stops(['t'], [1, 2]));
  t.notOk(stops(['t'], [1]), 'not on the only lane');
  t.notOk(stops(['t', { name: 'u', depends: ['t'] }], [1, 2]), 'nor among tests that depend on each other');
});
