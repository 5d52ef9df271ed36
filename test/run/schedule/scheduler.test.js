// Drives the scheduler with no processes: a function says how each execution ends, and the test picks which ends next.
import fc from 'fast-check';
import t from 'tap';
import { isFailure } from '../../../dist/model/status.js';
import { listMembers } from '../../../dist/plan/units.js';
import { Scheduler } from '../../../dist/run/schedule/scheduler.js';
import { itemsOf } from '../../support/workItems.js';
import { seeded } from '../../support/model.js';

const names = (amount) => Array.from({ length: amount }, (_, n) => ({ name: `t${n}` }));

/** `behave` gives a status, or `dies` to take ctest down, or a whole result. */
function simulate(specs, { lanes = 0, retries = 0, behave = () => 'passed', pick, ...options }) {
  const { items } = itemsOf(specs, { retries });
  const scheduler = new Scheduler(items, {
    lanes: Array.from({ length: lanes }, (_, n) => n + 1),
    getParallelism: () => 1,
    getMaxUnits: () => Infinity,
    lacksGpus: () => undefined,
    ...options,
  });

  const runs = [];
  const decisions = [];
  const running = [];
  let now = 0;
  const begin = (task) => {
    const outcome = { results: [], killed: false, ending: 'ended', errorOutput: '' };
    const itemOf = new Map(task.items.flatMap((item) => listMembers(item.units).map((test) => [test, item])));
    for (const [test, item] of itemOf) {
      const run = {
        name: test.name,
        lane: task.lane,
        batch: task.number,
        attempt: item.attempt,
        round: item.round,
        item,
      };
      const end = behave({ ...run, test, nth: runs.filter(({ name }) => name === test.name).length });
      if (end === 'refuses') break;
      const result = { test, ...(end.status ? end : { status: end === 'dies' ? 'crashed' : end }) };
      result.seconds ??= result.status === 'passed' ? 1 : 0.01;
      runs.push({ ...run, status: result.status, check: item.check !== undefined });
      outcome.results.push(result);
      outcome.killed = end === 'dies';
      if (outcome.killed || (task.stopOnFailure && !['passed', 'skipped'].includes(result.status))) break;
    }
    return { task, outcome, end: now + outcome.results.reduce((sum, { seconds }) => sum + seconds, 0.01) };
  };
  for (let steps = 0; ; steps++) {
    if (steps > 20_000) throw new Error('it does not end');
    for (const task of scheduler.assign()) {
      const locks = new Set(task.items.flatMap((item) => item.locks));
      for (const { task: other } of running) {
        if (other.lane === task.lane || other.lane === 0 || task.lane === 0)
          throw new Error('a GPU is used twice');
        if (other.items.some((item) => item.locks.some((lock) => locks.has(lock))))
          throw new Error('locks overlap');
      }
      if (lanes > 0 && task.items.some(({ exclusive }) => exclusive) !== (task.lane === 0))
        throw new Error('wrong lane');
      running.push(begin(task));
    }
    decisions.push(...scheduler.takeDecisions());
    if (running.length === 0) break;
    running.sort((a, b) => a.end - b.end);
    const [done] = running.splice(pick ? pick(running.length) : 0, 1);
    now = Math.max(now, done.end);
    for (const { test, status } of done.outcome.results) {
      const item = done.task.items.find(({ units }) => listMembers(units).includes(test));
      if (isFailure(status)) scheduler.noteFailure(done.task, item, test);
    }
    scheduler.settle(done.task, done.outcome);
  }
  const retired = decisions.filter(({ kind }) => kind === 'retired');
  const isVoid = ({ batch, name }) =>
    retired.some(({ voided }) => voided.some((ran) => ran.batch === batch && ran.test.name === name));
  const counted = runs.filter((run) => !run.check && !isVoid(run));
  const last = new Map(counted.map((run) => [run.name, run.status]));
  return { runs, counted, last, decisions, retired: retired.map(({ lane }) => lane), seconds: now };
}

const anySuite = fc
  .array(
    fc.record({
      resourceLocks: fc.subarray(['x', 'y', 'z'], { maxLength: 1 }),
      fixturesRequired: fc.constantFrom([], [], [], ['f']),
      after: fc.option(fc.nat(), { freq: 2, nil: undefined }),
      runSerial: fc.constantFrom(false, false, false, false, true),
    }),
    { minLength: 1, maxLength: 30 },
  )
  .map((specs) => [
    { name: 'up', fixturesSetup: ['f'] },
    ...specs.map(({ after, ...fields }, n) => ({
      name: `t${n}`,
      depends: after % 4 === 0 && n > 0 ? [`t${after % n}`] : [],
      ...fields,
    })),
    { name: 'down', fixturesCleanup: ['f'] },
  ]);

function anyRun(ends) {
  return fc.record({
    specs: anySuite,
    lanes: fc.nat(5),
    retries: fc.nat(2),
    sick: fc.nat(5),
    ends: fc.infiniteStream(fc.constantFrom(...ends)),
    picks: fc.infiniteStream(fc.nat()),
  });
}

function play({ specs, lanes, retries, sick, ends, picks }) {
  const behave = ({ lane }) => (lane > 0 && lane === sick ? 'failed' : ends.next().value);
  return simulate(specs, { lanes, retries, behave, pick: (amount) => picks.next().value % amount });
}

t.test(
  'for any failures and order of completion, every test gets a result, locks never overlap, and it ends',
  async (t) => {
    let retirements = 0;
    const property = fc.property(
      anyRun(['passed', 'passed', 'passed', 'passed', 'failed', 'timeout', 'skipped']),
      (input) => {
        const { last, retired, runs, decisions } = play(input);
        retirements += retired.length;
        const after = (lane) =>
          Math.max(...decisions.find((d) => d.lane === lane).voided.map(({ batch }) => batch));
        return (
          input.specs.every(({ name }) => last.has(name)) &&
          retired.length < Math.max(1, input.lanes) &&
          retired.every(
            (lane) => !runs.some((run) => run.lane === lane && !run.check && run.batch > after(lane)),
          )
        );
      },
    );
    t.doesNotThrow(() => fc.assert(property, seeded(400)));
    t.ok(retirements > 10, 'the runs include retirements');
  },
);

t.test(
  'when ctest dies or refuses at will, each test gets a result or is reported as abandoned',
  async (t) => {
    const property = fc.property(
      anyRun(['passed', 'passed', 'passed', 'failed', 'dies', 'refuses']),
      (input) => {
        const { last, decisions } = play(input);
        const abandoned = new Set(
          decisions.flatMap(({ kind, tests }) => (kind === 'abandoned' ? tests.map(({ name }) => name) : [])),
        );
        return input.specs.every(({ name }) => last.has(name) || abandoned.has(name));
      },
    );
    t.doesNotThrow(() => fc.assert(property, seeded(300)));
  },
);

t.test('where nothing fails, each test runs once, and only fixtures repeat', async (t) => {
  const property = fc.property(anyRun(['passed']), (input) => {
    const own = play({ ...input, sick: 0 }).runs.filter(({ name }) => name.startsWith('t'));
    return own.length === input.specs.length - 2 && new Set(own.map(({ name }) => name)).size === own.length;
  });
  t.doesNotThrow(() => fc.assert(property, seeded(200)));
});

t.test('a retry goes to another GPU, and to the same one if there is no other', async (t) => {
  const lanesOf = (lanes) =>
    simulate(names(6), { lanes, retries: 3, behave: ({ name }) => (name === 't0' ? 'failed' : 'passed') })
      .runs.filter(({ name }) => name === 't0')
      .map(({ lane }) => lane);
  t.equal(new Set(lanesOf(4)).size, 4);
  t.same(lanesOf(2), [1, 2, 1, 2]);
  t.same(lanesOf(1), [1, 1, 1, 1]);
});

for (const symptom of ['failed', 'timeout', 'skipped']) {
  for (const retries of [0, 2]) {
    t.test(`a GPU on which everything ends as ${symptom} is retired, with ${retries} retries`, async (t) => {
      const run = simulate(names(200), {
        lanes: 8,
        retries,
        behave: ({ lane }) => (lane === 3 ? symptom : 'passed'),
      });
      t.same(run.retired, [3]);
      t.same(new Set(run.counted.map(({ status }) => status)), new Set(['passed']));
      t.equal(run.counted.length, 200);
      // ctest can stop at a failure, but not at a skip.
      t.ok(
        run.runs.filter(({ lane, check }) => lane === 3 && !check).length <= (symptom === 'skipped' ? 10 : 3),
      );
    });
  }
}

t.test('a GPU that falls sick half-way is retired, also if one of its failures is real', async (t) => {
  let onLane = 0;
  let broken;
  const behave = ({ lane, name }) => {
    if (lane === 2 && ++onLane === 11) broken = name;
    return name === broken || (lane === 2 && onLane > 10) ? 'failed' : 'passed';
  };
  const { retired, last } = simulate(names(200), { lanes: 4, behave });
  t.same(retired, [2]);
  t.same(
    [...last].filter(([, status]) => status !== 'passed'),
    [[broken, 'failed']],
  );
});

t.test('a GPU that hangs is retired although the others empty the queue during its first hang', async (t) => {
  const hang = { status: 'timeout', seconds: 300 };
  const sick = simulate(names(40), { lanes: 4, behave: ({ lane }) => (lane === 2 ? hang : 'passed') });
  t.same([sick.retired, new Set(sick.last.values())], [[2], new Set(['passed'])]);
  const real = simulate(names(40), { lanes: 4, behave: ({ name }) => (name === 't5' ? hang : 'passed') });
  t.same([real.retired, real.last.get('t5'), real.runs.length], [[], 'timeout', 41]);
});

t.test('skips of the suite, or of another sick GPU, do not hide a GPU that skips everything', async (t) => {
  const input = fc.record({
    tests: fc.integer({ min: 8, max: 120 }),
    lanes: fc.integer({ min: 2, max: 8 }),
    sick: fc.subarray([2, 3], { minLength: 1 }),
    skipsEvery: fc.constantFrom(2, 3, 10, Infinity),
    seconds: fc.constantFrom(1, 600),
  });
  const property = fc.property(input, ({ tests, lanes, sick, skipsEvery, seconds }) => {
    const skips = (name) => Number(name.slice(1)) % skipsEvery === skipsEvery - 1;
    const behave = ({ lane, name }) =>
      sick.includes(lane) || skips(name) ? 'skipped' : { status: 'passed', seconds };
    const { last, runs } = simulate(names(tests), { lanes, behave });
    fc.pre(runs.some(({ status }) => status === 'passed'));
    return [...last].every(([name, status]) => skips(name) || status === 'passed');
  });
  t.doesNotThrow(() => fc.assert(property, seeded(300)));
});

t.test('a GPU that failed the only test it got is checked, if that failed quickly', async (t) => {
  const sick = simulate(names(4), { lanes: 4, behave: ({ lane }) => (lane === 2 ? 'crashed' : 'passed') });
  t.same([sick.retired, new Set(sick.last.values())], [[2], new Set(['passed'])]);
  const runsOfBroken = (seconds) =>
    simulate(names(4), {
      lanes: 4,
      behave: ({ name }) => ({ status: name === 't1' ? 'failed' : 'passed', seconds }),
    }).runs.length;
  t.same([runsOfBroken(1), runsOfBroken(600)], [5, 4]);
});

t.test('skips on healthy GPUs never make a long test run twice', async (t) => {
  const behave = ({ name }) =>
    Number(name.slice(1)) % 5 > 0 ? 'skipped' : { status: 'passed', seconds: 600 };
  const { runs } = simulate(names(60), { lanes: 4, behave });
  t.equal(runs.filter(({ status }) => status === 'passed').length, 12);
});

t.test('tests that never use the GPU do not hide a dead one', async (t) => {
  for (const symptom of ['failed', 'crashed', 'timeout', 'skipped']) {
    const behave = ({ lane, name }) => (lane === 2 && Number(name.slice(1)) % 3 === 0 ? symptom : 'passed');
    const { retired, last } = simulate(names(120), { lanes: 3, behave });
    t.same([retired, new Set(last.values())], [[2], new Set(['passed'])], symptom);
  }
});

t.test('tests that take long run only once on another GPU before the retirement', async (t) => {
  const behave = ({ lane }) => (lane === 2 ? 'failed' : { status: 'passed', seconds: 3600 });
  const { retired, runs } = simulate(names(30), { lanes: 3, behave });
  t.same([retired, runs.filter(({ check, lane }) => check && lane !== 2).length], [[2], 1]);
});

t.test('at --max-failures the GPU is checked first, and its failures then do not count', async (t) => {
  const play = (fails) => {
    const behave = (run) => (fails(run) ? 'failed' : 'passed');
    const { retired, decisions, last } = simulate(names(40), { lanes: 2, maxFailures: 1, behave });
    return { retired, stops: decisions.some(({ kind }) => kind === 'stop'), ranAll: last.size === 40 };
  };
  t.same(
    play(({ lane }) => lane === 2),
    { retired: [2], stops: false, ranAll: true },
  );
  t.same(
    play(({ name }) => name === 't0'),
    { retired: [], stops: true, ranAll: false },
  );
  t.same(
    play(({ name, nth }) => name === 't0' && nth === 0),
    { retired: [], stops: true, ranAll: false },
  );
});

t.test('at --max-failures a second sick GPU is checked too', async (t) => {
  const behave = ({ lane }) => (lane > 1 ? 'failed' : 'passed');
  const { retired, decisions } = simulate(names(60), { lanes: 3, maxFailures: 1, behave });
  t.same([retired.sort(), decisions.some(({ kind }) => kind === 'stop')], [[2, 3], false]);
});

t.test('the last GPU is never retired', async (t) => {
  t.same(simulate(names(30), { lanes: 1, behave: () => 'failed' }).retired, []);
  t.same(
    simulate(names(90), { lanes: 3, behave: ({ lane }) => (lane > 1 ? 'failed' : 'passed') }).retired.sort(),
    [2, 3],
  );
});

t.test('a broken, flaky or skipping suite keeps its results, and checking it costs few runs', async (t) => {
  const number = ({ name }) => Number(name.slice(1));
  const suites = {
    'all broken': () => 'failed',
    'half broken': (run) => (number(run) % 2 ? 'failed' : 'passed'),
    'broken in a block': (run) => (number(run) < 150 ? 'failed' : 'passed'),
    'fails only the first time': (run) => (run.nth === 0 && number(run) % 5 > 0 ? 'failed' : 'passed'),
    'mostly skipped': (run) => (number(run) % 10 > 0 ? 'skipped' : 'passed'),
  };
  for (const [title, behave] of Object.entries(suites)) {
    const { runs, counted, retired } = simulate(names(200), { lanes: 8, behave });
    t.same([retired, counted.length], [[], 200], title);
    t.ok(runs.length <= 220, `${title}: ${runs.length - 200} checks`);
  }
  const coins = fc.sample(fc.boolean(), seeded(20_000));
  const tossed = Array.from({ length: 50 }, () =>
    simulate(names(60), { lanes: 4, behave: () => (coins.pop() ? 'failed' : 'passed') }),
  );
  t.ok(
    tossed.every(({ last }) => [...last.values()].includes('failed')),
    'tossing a coin stays red',
  );
  t.ok(tossed.filter(({ retired }) => retired.length > 0).length <= 2);
});

t.test('a work item that lacks GPUs after a retirement is reported, and not run', async (t) => {
  const { last, decisions } = simulate([...names(30), { name: 'both', gpuSlots: 2 }], {
    lanes: 2,
    behave: ({ lane }) => (lane === 1 ? 'failed' : 'passed'),
    lacksGpus: (_, retired) => `without ${retired}`,
  });
  t.notOk(last.has('both'));
  t.match(decisions.at(-1), { kind: 'abandoned', message: 'without 1' });
});

t.test('a test that crashes in every case gets a bounded number of processes', async (t) => {
  const behave = ({ item, test }) => {
    const [first, ...left] = item.portion?.selection.names ?? names(500).map(({ name }) => name);
    const rest = [{ test, reason: 'resume', selection: { kind: 'names', names: left }, count: left.length }];
    const cases = {
      failed: [{ name: first }],
      blamed: true,
      passed: 0,
      skipped: 0,
      cutShortBy: 'killed by SIGABRT',
      rest,
    };
    return { status: 'crashed', cases: { ...cases, symptoms: [], startupSeconds: 0, caseSeconds: 0 } };
  };
  const { runs, decisions } = simulate(names(1), { behave });
  t.equal(runs.length, 10);
  t.match(decisions.at(-1), { kind: 'abandoned', message: /gave up on the remaining cases of t0.*SIGABRT/ });
  t.ok(simulate(names(1), { behave, retries: 2 }).runs.length <= 30);
});

t.test('rounds spread over the lanes, and --until-failure starts none after a failure', async (t) => {
  const repeated = simulate(names(1), { lanes: 4, rounds: 20 }).runs;
  t.equal(new Set(repeated.map(({ round }) => round)).size, 20);
  t.equal(new Set(repeated.map(({ lane }) => lane)).size, 4);
  const behave = ({ round }) => (round === 7 ? 'failed' : 'passed');
  t.equal(simulate(names(2), { rounds: Infinity, untilFailure: true, behave }).runs.length, 14);
});

t.test(
  'once results show that tests are short, the last batches are no longer of one test each',
  async (t) => {
    const batches = (seconds) =>
      new Set(
        simulate(names(1500), { lanes: 8, behave: () => ({ status: 'passed', seconds }) }).runs.map(
          ({ batch }) => batch,
        ),
      ).size;
    t.ok(batches(0) < batches(10) / 2);
  },
);

t.test('a lane whose batch was stopped by a skip lets its next one run to the end', async (t) => {
  const stopsAfter = (status) => {
    const { items } = itemsOf(names(100));
    const scheduler = new Scheduler(items, {
      lanes: [1, 2],
      getParallelism: () => 1,
      getMaxUnits: () => Infinity,
    });
    const [task] = scheduler.assign();
    const results = [{ test: task.items[0].units[0].tests[0], status, seconds: 0.01 }];
    scheduler.settle(task, { results, killed: false, ending: 'ended', errorOutput: '' });
    return [task, ...scheduler.assign()].map(({ stopOnFailure }) => stopOnFailure);
  };
  t.same(stopsAfter('skipped'), [true, false]);
  t.same(stopsAfter('failed'), [true, true]);
});
