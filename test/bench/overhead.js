// The real command, beside bare ctest and bare Node.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { readEvents } from '../support/cli.js';
import {
  heavyTailed,
  medians,
  note,
  profileOurs,
  random,
  sum,
  time,
  timeOurs,
  withSandbox,
} from './measure.js';

const emptyTests = (length) =>
  Array.from({ length }, (_, n) => ({ name: `Unit_test_${n}`, command: ['/bin/true'] }));

/** The command that the Python scripts issue. It runs in the payload, without the history of an earlier round. */
function timeScript(box, payload, shard, total) {
  rmSync(`${payload}/Testing`, { recursive: true, force: true });
  return time(box, 'ctest', ['-V', '--output-on-failure', '-I', `${shard},,${total}`], { cwd: payload });
}

export const startup = () =>
  withSandbox(async (box) => {
    box.payload('bin/p', emptyTests(1));
    const [node, help, run] = await medians(
      21,
      () => time(box, process.execPath, ['-e', '']),
      () => timeOurs(box, ['--help']),
      () => timeOurs(box, []),
    );
    note('--help, more than bare Node', (help - node) * 1000, ' ms', 150);
    note('a one-test run, more than bare Node', (run - node) * 1000, ' ms', 400);
  });

export const shard = () =>
  withSandbox(async (box) => {
    const payload = box.payload(
      'bin/p',
      emptyTests(5000).map((test) => ({ ...test, LABELS: 'full' })),
    );
    const [bare, ours] = await medians(
      15,
      () => timeScript(box, payload, 2, 4),
      () => timeOurs(box, ['--shard', '2/4']),
    );
    note(`one of 4 shards of 5,000 empty tests / bare ctest (${bare.toFixed(1)} s)`, ours / bare, 'x', 1.2);
  });

export const slowLoad = () =>
  withSandbox(async (box) => {
    const skips = {
      SKIP_REGULAR_EXPRESSION: ['HIP_SKIP_THIS_TEST', 'No test cases matched'],
      SKIP_RETURN_CODE: 4,
    };
    const tests = Array.from({ length: 1500 }, (_, n) => ({
      name: `Unit_test_${n} - Params<uint64_t, Ptr::Device>`,
      command: ['/bin/echo', n % 20 === 0 ? 'HIP_SKIP_THIS_TEST' : 'All tests passed'],
      ...skips,
    }));
    const payload = box.payload('share/hip/catch_tests', tests, 'execute_process(COMMAND sleep 3)');
    box.gpus(Array(8).fill(90402));
    const timePlain = (...args) => {
      rmSync(`${payload}/Testing`, { recursive: true, force: true });
      return time(box, 'ctest', args, { cwd: payload });
    };
    const [plain, ours, plainWide, oursWide] = await medians(
      5,
      () => timePlain(),
      () => timeOurs(box, []),
      () => timePlain('-j8'),
      () => timeOurs(box, ['--gpus', 'all']),
    );
    note(
      `3 s of loading and 1,500 short tests / plain ctest (${plain.toFixed(1)} s)`,
      ours / plain,
      'x',
      1.4,
    );
    note(`  on 8 lanes / ctest -j8 (${plainWide.toFixed(1)} s)`, oursWide / plainWide, 'x', 1.6);
  });

export const lanes = () =>
  withSandbox(async (box) => {
    const raw = heavyTailed(200, random(7), 1);
    const durations = raw.map((value) => Number(((value * 160) / sum(raw)).toFixed(3)));
    box.payload(
      'bin/p',
      durations.map((seconds, n) => ({ name: `t${n}`, command: ['sleep', `${seconds}`] })),
    );
    box.write(
      'timings.json',
      JSON.stringify({
        version: 1,
        seconds: { p: Object.fromEntries(durations.map((s, n) => [`t${n}`, s])) },
      }),
    );
    box.gpus(Array(8).fill(90402));
    // It only sleeps, for longer than all the others together, so it runs beside them.
    const bare = timeScript(
      box,
      dirname(box.write('bare/CTestTestfile.cmake', box.read('rocm/bin/p/CTestTestfile.cmake'))),
      1,
      1,
    );
    const what = `200 sleeping tests (longest ${Math.max(...durations).toFixed(1)} s) on 8 lanes / the ideal 20 s`;
    note(
      `${what}, with timings`,
      (await timeOurs(box, ['--gpus', 'all', '--timings', 'timings.json'])).seconds / 20,
      'x',
      1.1,
    );
    note('  without timings', (await timeOurs(box, ['--gpus', 'all'])).seconds / 20, 'x', 1.3);
    box.payload(
      'bin/p',
      durations.map((seconds, n) => ({ name: `t${n}`, sh: `sleep ${seconds}` })),
    );
    const scripted = await timeOurs(box, ['--gpus', 'all', '--timings', 'timings.json']);
    note('  with timings, each in a small shell script', scripted.seconds / 20, 'x', 1.1);
    note('  bare ctest', (await bare).seconds / 20, 'x');
  });

export const sickGpu = () =>
  withSandbox(async (box) => {
    const sh = '[ "$ROCR_VISIBLE_DEVICES" != "$SICK" ] && sleep 0.3';
    box.payload(
      'bin/p',
      Array.from({ length: 120 }, (_, n) => ({ name: `t${n}`, sh })),
    );
    box.gpus(Array(4).fill(90402));
    const healthy = await timeOurs(box, ['--gpus', '3']);
    const sick = await timeOurs(box, ['--gpus', '4', '-o', 'out'], { env: { SICK: '2' } });
    if (readEvents(box.path('out'), 'gpu-retired').length !== 1) throw new Error('no GPU was retired');
    const what = `120 tests on 4 GPUs, one of them sick / on 3 healthy ones (${healthy.seconds.toFixed(1)} s)`;
    note(what, sick.seconds / healthy.seconds, 'x', 1.25);
  });

export const scale = () =>
  withSandbox(async (box) => {
    const usage = [];
    for (const length of [5000, 50_000]) {
      box.payload('bin/p', emptyTests(length));
      usage.push(await profileOurs(box, ['--shard', '2/4']));
    }
    const [small, large] = usage;
    note(
      `our CPU time for one of 4 shards, 50,000 tests / 5,000 (${small.cpuSeconds.toFixed(1)} s)`,
      large.cpuSeconds / small.cpuSeconds,
      'x',
      12,
    );
    note('  our peak memory at 50,000', large.megabytes, ' MB', 400);
  });

export const flood = () =>
  withSandbox(async (box) => {
    const sh =
      'head -c 150000000 /dev/zero | tr "\\0" x; echo; yes "[ RUN      ] a line of forty characters" | head -c 150000000; exit 1';
    box.payload('bin/p', [{ name: 'flood', sh }]);
    const { megabytes, printed } = await profileOurs(box, [], { exitCode: 1 });
    note('our peak memory with 300 MB from one test, half of it one line', megabytes, ' MB', 200);
    note('  printed', printed / 1e6, ' MB', 1);
  });

export const discovery = () =>
  withSandbox(async (box) => {
    box.payload('share/p', emptyTests(1));
    const [small] = await medians(5, () => timeOurs(box, ['env']));
    for (let folder = 0; folder < 5000; folder++) {
      const path = box.path('rocm/share', `package-${folder % 50}`, `folder-${folder}`);
      mkdirSync(path, { recursive: true });
      for (let file = 0; file < 20; file++) writeFileSync(`${path}/file-${file}`, '');
    }
    const [large] = await medians(5, () => timeOurs(box, ['env']));
    note('discovery among 100,000 files in 5,000 folders', large - small, ' s', 0.5);
  });
