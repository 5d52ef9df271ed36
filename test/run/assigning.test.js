// Single steps of the scheduler, where scheduler.test.js plays whole runs: what stops a run, and what a lane may take.
import t from 'tap';
import { membersOf } from '../../dist/plan/units.js';
import { mostUrgentFirst } from '../../dist/run/schedule/queue.js';
import { Scheduler } from '../../dist/run/schedule/scheduler.js';
import { jobsOf } from '../support/jobs.js';

function start(specs, { retries, lanes = [], mostUnits = 1, ...options } = {}) {
  const { jobs } = jobsOf(specs, { retries });
  const scheduler = new Scheduler(jobs, {
    lanes,
    parallelOf: () => 1,
    mostUnitsOf: () => mostUnits,
    lacksGpus() {},
    ...options,
  });
  /** Gives the task's first test this status, and returns whether the run has to stop. */
  const end = (task, status, fields) => {
    const [job] = task.jobs;
    const result = { test: membersOf(job.units)[0], status, seconds: 1, ...fields };
    const stops = scheduler.observe(task, job, result);
    scheduler.settle(task, { results: [result], killed: false, ending: 'ended', complaints: '' });
    return stops;
  };
  return { scheduler, end };
}

const namesIn = ({ jobs }) => jobs.flatMap(({ units }) => membersOf(units).map(({ name }) => name));

t.test('--max-failures counts the tests that failed their last attempt', async (t) => {
  for (const { title, status = 'failed', retries, expected, stops } of [
    { title: 'a failure', stops: true },
    { title: 'a skip', status: 'skipped', stops: false },
    { title: 'a failure that will be retried', retries: 1, stops: false },
    { title: 'a known failure', expected: true, stops: false },
  ]) {
    const { scheduler, end } = start(['t'], { retries, maxFailures: 1 });
    t.equal(end(scheduler.assign()[0], status, { expected }), stops, title);
  }
});

t.test('it counts no check, and no failure on a GPU that was retired', async (t) => {
  const specs = [...'abcdefghijklmnopqrst'];
  const { scheduler, end } = start(specs, { lanes: [1, 2], maxFailures: 5 });
  // Lane 1 is sick. Lane 2 begins with a broken test, and the others come after the retirement.
  const order = namesIn({ jobs: mostUrgentFirst(jobsOf(specs).jobs) });
  const broken = [order[1], ...order.slice(-4)];
  const stops = [];
  for (let tasks = scheduler.assign(); tasks.length > 0; tasks = scheduler.assign()) {
    for (const task of tasks) {
      const [name] = namesIn(task);
      if (end(task, task.lane === 1 || broken.includes(name) ? 'failed' : 'passed')) stops.push(name);
    }
  }
  t.same({ retired: scheduler.retiredLanes, stops }, { retired: [1], stops: broken.slice(-1) });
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
        runs.push(`${namesIn(task)}${task.jobs[0].round}`);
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
  scheduler.add(jobsOf(['u']).jobs);
  t.same(scheduler.assign(), []);
});

t.test('a retry that has waited 5 seconds for a busy GPU gets one extra try on its own', async (t) => {
  const { scheduler, end } = start(['a', 'b'], { lanes: [1, 2], retries: 1 });
  const lanesAt = (seconds, status) =>
    scheduler.assign(seconds).flatMap((task) => (end(task, status), task.jobs[0].check ? [] : task.lane));
  const [first, busy] = scheduler.assign(0);
  end(first, 'failed');
  t.same([lanesAt(1), lanesAt(5), lanesAt(6, 'failed')], [[], [], [1]]);
  t.same([lanesAt(7), lanesAt(60)], [[], []], 'and no second');
  end(busy, 'passed');
  t.same(lanesAt(61, 'failed'), [2], 'it still has its turn on the other');
  t.same(lanesAt(62), [], 'and only checks of the GPU follow');
});

t.test('waiting gives no extra try while every GPU is busy, nor to a first attempt', async (t) => {
  const { scheduler, end } = start([...'abcd'], { lanes: [1, 2], retries: 1 });
  const [first, second] = scheduler.assign(0);
  end(first, 'failed');
  const [third] = scheduler.assign(1);
  t.same([scheduler.assign(2), scheduler.assign(60)], [[], []]);
  end(second, 'passed');
  end(third, 'passed');
  t.same(
    scheduler.assign(61).map(({ jobs: [{ attempt, retriesLeft }] }) => ({ attempt, retriesLeft })),
    [
      { attempt: 1, retriesLeft: 1 },
      { attempt: 2, retriesLeft: 0 },
    ],
  );
});

t.test('a batch stops at a failure only where that can spare tests a sick GPU', async (t) => {
  const stops = (specs, lanes) => start(specs, { lanes }).scheduler.assign()[0].stopOnFailure;
  t.ok(stops(['t'], [1, 2]));
  t.notOk(stops(['t'], [1]), 'not on the only lane');
  t.notOk(stops(['t', { name: 'u', depends: ['t'] }], [1, 2]), 'nor among tests that depend on each other');
});
