// Resuming, retrying and sharing the cases of a real GoogleTest program.
import t from 'tap';
import { formatDuration } from '../../dist/text/duration.js';
import { readEvents, readJson, waitFor } from '../support/cli.js';
import { OPAQUE_DRIVER, behindDriver, buildCases, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { withEnoughTime } from '../support/timeLimits.js';

const binary = await buildCases();

function rocblas(t, fields = {}) {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', [{ name: 'suite', command: [binary], ...fields }]);
  const run = async (args, env) => {
    const result = await box.run(args, { env });
    const summary = readJson(result.out, 'summary.json');
    const [test] = summary.suites[0].tests;
    const outcomes = Object.fromEntries((test.caseResults ?? []).map(({ name, outcome }) => [name, outcome]));
    return {
      ...result,
      summary,
      test,
      outcomes,
      ran: box.ran(),
      starts: args[0] === 'merge' ? [] : readEvents(result.out, 'test-started'),
    };
  };
  return { box, run };
}

const timesRun = (ran, name) => ran.filter((other) => other === name).length;

t.test('after a crash, an exit or a hang, that case fails and each other case runs once', async (t) => {
  const { box, run } = rocblas(t);
  const env = { CASES: '200', ACT: '3:fail,100:segv,120:exit,150:hang,199:crash' };
  const { exitCode, test, outcomes, ran, starts, limit } = await withEnoughTime(box, 3, (limit) =>
    run(['--case-timeout', `${limit}`], env),
  );
  t.equal(exitCode, 1);
  t.same(outcomes, {
    'S0.c3': 'failed',
    'S10.c100': 'crashed',
    'S12.c120': 'failed',
    'S15.c150': 'timeout',
    'S19.c199': 'crashed',
  });
  t.same(ran, caseNames(0, 200));
  t.match(test.cases, { ran: 200, passed: 195, failed: 5, missing: 0 });
  t.equal(starts.length, 4);
  t.match(
    test.caseResults.find(({ name }) => name === 'S15.c150').explanation,
    `${formatDuration(limit)}, the limit from --case-timeout`,
  );
});

t.test(
  "a case that hangs until the test's own limit is to blame too, but not one of a test that is just slow",
  async (t) => {
    const { box, run } = rocblas(t);
    const runWithin = (TIMEOUT, env) => {
      box.payload('bin/rocblas', [{ name: 'suite', command: [binary], TIMEOUT }]);
      return run([], env);
    };
    // A case is to blame if it took several times as long as any other, so it arrives once it has had most of the time.
    const hung = await withEnoughTime(box, 3, (limit) =>
      runWithin(limit, { ACT: '5:hang', ARRIVE_AFTER: `${0.8 * limit}` }),
    );
    t.same([hung.outcomes, hung.ran], [{ 'S0.c5': 'timeout' }, caseNames(0, 20)]);
    const slow = await withEnoughTime(
      box,
      3,
      (limit) => runWithin(limit, { CASES: '100', ACT: `*:slow,0:sleep=${limit / 2},1:heard,99:hang` }),
      ({ ran }) => !ran.includes('S0.c2'),
    );
    t.match(slow, { exitCode: 1, test: { outcome: 'timeout' }, starts: { length: 1 } });
    t.equal(slow.test.cases.missing + slow.test.cases.ran, 100);
  },
);

t.test('a program in which every case crashes ends quickly, and the rest are missing', async (t) => {
  const { exitCode, test, starts, stdout } = await rocblas(t).run([], { CASES: '2000', ACT: '*:crash' });
  t.same([exitCode, starts.length, test.cases.failed, test.cases.missing], [1, 10, 10, 1990]);
  t.match(stdout, /gave up on the remaining cases/);
});

t.test('a crash outside the cases blames none, and says where it was', async (t) => {
  const { run } = rocblas(t);
  for (const [AT, explanation] of [
    ['start-crash', /before the first case/],
    ['global-crash', /after the last case/],
  ]) {
    const { exitCode, test, outcomes } = await run([], { AT });
    t.match({ exitCode, test }, { exitCode: 1, test: { outcome: 'crashed', explanation } });
    t.same(outcomes, {});
  }
  const between = await run([], { AT: 'suite-crash', CASES: '30' });
  t.same([between.exitCode, between.outcomes, between.test.cases.missing], [1, {}, 10]);
});

t.test('retries and reruns repeat only the failed and missing cases', async (t) => {
  const { box, run } = rocblas(t);
  const retried = await run(['--retries', '2'], { CASES: '2000', ACT: '7:fail,9:flaky' });
  t.same([retried.exitCode, retried.outcomes], [1, { 'S0.c7': 'failed', 'S0.c9': 'flaky' }]);
  t.same([retried.ran.length, timesRun(retried.ran, 'S0.c7')], [2003, 3]);

  const first = await run([], { CASES: '50', ACT: '*:crash' });
  const rerun = await run(['--rerun', first.out], { CASES: '50' });
  t.same([rerun.exitCode, rerun.ran.sort()], [0, caseNames(0, 50).sort()]);
  t.equal((await box.run(['merge', first.out, rerun.out])).exitCode, 0);
  const again = await run(['--rerun', retried.out], { CASES: '2000' });
  t.same(again.ran, ['S0.c7']);
});

for (const [title, command] of [
  ['by name', [binary]],
  ['behind a driver', behindDriver(binary)],
]) {
  t.test(
    `the rerun of a stopped test takes the cases that it left, and then confirms its passes, ${title}`,
    async (t) => {
      const { box, run } = rocblas(t, { command });
      const stopped = box.cli(['--output-dir', 'first'], { env: { ACT: '12:meet' } });
      await waitFor(() => box.has('ran.port'));
      stopped.kill('SIGTERM');
      t.equal((await stopped).exitCode, 143);
      box.ran();
      const rerun = await run(['--rerun', 'first']);
      t.same([rerun.exitCode, rerun.ran], [0, [...caseNames(12, 20), ...caseNames(0, 12)]]);
      t.match(await run(['merge', 'first', rerun.out]), {
        exitCode: 0,
        test: { cases: { ran: 20, passed: 20 } },
      });
    },
  );
}

t.test('a failure of the process itself is not mended by a pass of its failed case', async (t) => {
  const { exitCode, ran } = await rocblas(t).run(['--retries', '1'], { ACT: '2:flaky', AT: 'global-crash' });
  t.same([exitCode, ran.length], [1, 40]);
});

for (const STYLE of ['rocblas', 'silent']) {
  t.test(
    `behind a driver (${STYLE}), the rest run by name, and so do a retry and a reproduction`,
    async (t) => {
      const { box, run } = rocblas(t, { command: behindDriver(binary) });
      const env = { STYLE, CASES: '45', ACT: '10:crash,30:fail' };
      const { exitCode, test, outcomes, ran } = await run(['--retries', '1', '--shard', '1/2'], env);
      // The retry starts the program itself, so no driver hides the signal.
      t.same([exitCode, outcomes], [1, { 'S1.c10': 'crashed', 'S3.c30': 'failed' }]);
      const own = caseNames(0, 45).filter((_, position) => position % 2 === 0);
      t.same(new Set(ran), new Set(own));
      t.same(
        own.slice(5).filter((name) => timesRun(ran, name) > 1),
        ['S1.c10', 'S3.c30'],
      );
      t.match(test.cases, { ran: 23, failed: 2, missing: 0 });

      const words = test.caseResults.find(({ name }) => name === 'S3.c30').reproduce.split(' ');
      t.notOk(words.includes('--case-position'));
      const reproduced = await box.run(words.slice(words.indexOf('run')), { env });
      t.same([reproduced.exitCode, box.ran()], [1, ['S3.c30']]);
    },
  );
}

t.test('no process is ended to balance lanes, so every case starts once', async (t) => {
  const { box, run } = rocblas(t);
  box.gpus(Array(4).fill(90402));
  const ACT = Array.from({ length: 8 }, (_, n) => `${n * 4}:slow`).join();
  const { exitCode, test, starts, ran } = await run(['--gpus', 'all'], { CASES: '160', ACT });
  t.same([exitCode, test.outcome], [0, 'passed']);
  t.match(test.cases, { ran: 160, passed: 160 });
  t.equal(starts.length, 4);
  t.same(ran.toSorted(), caseNames(0, 160).sort());
});

t.test('ending a hung case leaves the same test on another lane alone', async (t) => {
  const { box, run } = rocblas(t);
  box.gpus(Array(2).fill(90402));
  const { outcomes } = await withEnoughTime(box, 2, (limit) =>
    // The other lane has enough slow cases to outlast the limit.
    run(['--gpus', '2', '--case-timeout', `${limit}`], { CASES: `${12 * limit}`, ACT: '*:slow,0:hang' }),
  );
  t.same(outcomes, { 'S0.c0': 'timeout' });
});

t.test('a GPU that fails every case of its slice is retired', async (t) => {
  const { box, run } = rocblas(t, {
    command: [
      'sh',
      '-c',
      `[ "$ROCR_VISIBLE_DEVICES" != 1 ] || export ACT='*:fail'; exec ${binary} "$@"`,
      'sh',
    ],
  });
  box.write('profiles/rocblas.yaml', 'extends: rocblas\nframework: [{is: googletest, takesFlags: true}]');
  box.gpus(Array(3).fill(90402));
  const { exitCode, test, summary } = await run(['--gpus', 'all', '--profiles', 'profiles'], { CASES: '60' });
  t.same([exitCode, test.outcome], [0, 'passed']);
  t.match(test.cases, { ran: 60, passed: 60, failed: 0 });
  t.match(summary.suites[0].shards[0].retiredGpus, [{ index: 1 }]);
});

t.test('no skip pattern or output mode hides a failed case or an early end', async (t) => {
  const skips = rocblas(t, { SKIP_REGULAR_EXPRESSION: 'SKIPPED' });
  t.match(await skips.run([], { ACT: '1:fail,2:skip' }), { exitCode: 1, outcomes: { 'S0.c1': 'failed' } });
  t.match(await skips.run([], { ACT: '1:skip,2:exit' }), { exitCode: 1, outcomes: { 'S0.c2': 'failed' } });
  t.equal((await skips.run([], { ACT: '1:skip' })).test.outcome, 'skipped');
  const brief = rocblas(t, { command: [binary, '--gtest_brief=1'] });
  t.match(await brief.run([], { ACT: '2:exit' }), { exitCode: 1, outcomes: { 'S0.c2': 'failed' } });
  t.equal((await rocblas(t, { WILL_FAIL: 'ON' }).run([], { ACT: '1:fail' })).exitCode, 0);
});

t.test('--repeat counts how often a case fails', async (t) => {
  const { exitCode, stdout, ran } = await rocblas(t).run(['--repeat', '5', '--case', 'S0.c3'], {
    ACT: '3:flaky',
  });
  t.same([exitCode, ran], [1, Array(5).fill('S0.c3')]);
  t.match(stdout, /failed 1 of 5/);
});

function behindScript(t, script) {
  const { box, run } = rocblas(t, {
    command: ['sh', '-c', `${script} exec ${behindDriver(binary).join(' ')}`],
  });
  box.write('profiles/rocblas.yaml', OPAQUE_DRIVER);
  return { box, run: (args, env) => run([...args, '--profiles', 'profiles'], env) };
}

t.test('a script that may start anything is not resumed, but a position still chooses a case', async (t) => {
  const { box, run } = behindScript(t, '');
  const env = { ACT: '3:fail,10:crash' };
  const { exitCode, test, outcomes, ran, starts } = await run([], env);
  t.same([exitCode, outcomes], [1, { 'S0.c3': 'failed', 'S1.c10': 'failed' }]);
  t.same([ran, starts.length, test.cases.missing], [caseNames(0, 11), 1, 9]);

  const words = test.caseResults.find(({ name }) => name === 'S0.c3').reproduce.split(' ');
  const reproduced = await box.run(words.slice(words.indexOf('run')), { env });
  t.same([reproduced.exitCode, box.ran()], [1, ['S0.c3']]);
});

t.test('a case that fails only when it is repeated behind a driver is counted once', async (t) => {
  for (const second of ['fail', 'crash']) {
    const { run } = behindScript(t, `mkdir "$BOX/first" || export ACT=$ACT,1:${second};`);
    const { test, outcomes } = await run(['--retries', '1'], { ACT: '3:fail,10:crash' });
    t.same(outcomes, { 'S0.c1': 'failed', 'S0.c3': 'failed', 'S1.c10': 'failed' });
    t.same(test.cases, { ran: 11, passed: 8, skipped: 0, failed: 3, missing: 9 });
  }
});

t.test(
  'the failed cases of programs that a script checks do not count, and the console says so',
  async (t) => {
    const box = new Sandbox(t);
    const script = `${binary} --gtest_filter='S0.*' > /dev/null; ${binary} > /dev/null; true`;
    box.payload('bin/checks', [{ name: 'checker', command: ['sh', '-c', script] }]);
    const { exitCode, stdout, out } = await box.run(['--strict'], { env: { ACT: '0:heard,1:fail' } });
    t.equal(exitCode, 0);
    t.match(stdout, /case S0\.c1[^]*PASS .* checker\n +the cases that failed above do not count/);
    t.notOk(readJson(out, 'summary.json').suites[0].tests[0].caseResults?.length);
  },
);

t.test(
  'an ignore list that cannot be applied behind a driver says so, though it applies elsewhere',
  async (t) => {
    const box = new Sandbox(t);
    box.payload('bin/rocblas', [
      { name: 'driven', command: behindDriver(binary) },
      { name: 'direct', command: [binary] },
    ]);
    box.write('profiles/rocblas.yaml', OPAQUE_DRIVER);
    const ignore = ['--exclude-from', box.write('ignore.txt', 'S0.c1\n')];
    const { exitCode, stderr } = await box.run([...ignore, '--profiles', 'profiles']);
    t.same([exitCode, timesRun(box.ran(), 'S0.c1')], [0, 1]);
    t.match(stderr, /the ignore lists leave out no case of driven,/);
  },
);

t.test('the printed commands pass once the failure is gone, and hold the seed', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocfft', [
    { name: 'first', command: [binary, '--gtest_filter=S0.*'] },
    { name: 'second', command: [binary, '--gtest_filter=S1.*'] },
  ]);
  box.payload('bin/scripts', [{ name: 'script', command: ['sh', '-c', `${binary} --gtest_filter='S0.*'`] }]);
  const failureOf = async (args) => {
    const { out } = await box.run(args, { env: { ACT: '0:heard,1:fail' } });
    return readJson(out, 'summary.json').suites[0].tests.find(({ outcome }) => outcome === 'failed');
  };
  const paste = async (command) => {
    box.ran();
    const words = command.split(' ');
    return [(await box.run(words.slice(words.indexOf('run')))).exitCode, box.ran()];
  };
  const first = await failureOf(['rocfft', '--seed=7', '--case=S0.c1', '--case=S0.c2', '--case=S1.c10']);
  t.same(await paste(first.reproduce), [0, ['S0.c1', 'S0.c2']]);
  t.same(first.command.slice(-2), ['--seed', '7']);
  const script = await failureOf(['scripts']);
  t.same(await paste(script.caseResults[0].reproduce), [0, caseNames(0, 10)], 'no case of it can be chosen');
});
