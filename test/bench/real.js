// ROCm's real test programs with all their data, on the HIP stand-in, beside the bare programs.
import { renameSync, rmSync, statSync } from 'node:fs';
import { components } from '../real/prefix/components.js';
import { WHOLE_DATA } from '../real/prefix/rocblas.js';
import { RealSandbox } from '../real/support/realSandbox.js';
import { medians, note, profileOurs, sum, time, timeOurs, timeTree, withSandbox } from './measure.js';

const withPrograms = (names, work) =>
  withSandbox(
    (box) => {
      if (names.includes('rocblas'))
        renameSync(box.path('rocm', WHOLE_DATA), box.path('rocm/bin/rocblas_gtest.data'));
      return work(box, { LD_LIBRARY_PATH: box.path('rocm/lib'), OMP_NUM_THREADS: '1' });
    },
    (t) => RealSandbox.open(t, { hip: 'stand-in', names, gpus: 2 }),
  );

const casesIn = (box, folder) => JSON.parse(box.read(`${folder}/summary.json`)).suites[0].tests[0].cases;
const figure = (number) => number.toLocaleString('en');

/** The GPU runs out of memory in the first case, and stays so. */
export const rocblas = () =>
  withPrograms(['rocblas'], async (box, env) => {
    box.setFilter('rocblas', '*quick*-*known_bug*');
    box.env.HIP_STAND_IN_FAULT = 'oom';
    const red = { exitCode: 1 };
    const driver = ['../rocblas_rtest.py', '-t', 'ctest_full'];
    const bare = await time(box, 'python3', driver, { ...red, env, cwd: box.path('rocm/bin/rocblas') });
    const ours = await profileOurs(box, ['-o', 'night'], red);
    const { ran, failed } = casesIn(box, 'night');
    const what = `rocblas, ${figure(failed)} of ${figure(ran)} cases failing`;
    note(`${what} / its driver (${bare.seconds.toFixed(0)} s)`, ours.seconds / bare.seconds, 'x', 1.1);
    note('  our peak memory', ours.megabytes, ' MB', 400);
    const sizes = ['events.jsonl', 'summary.json'].map((name) => statSync(box.path('night', name)).size);
    note('  events.jsonl and summary.json', sum(sizes) / 1e6, ' MB', 50);

    const readers = [
      [['merge', 'night', '-o', 'merged'], red],
      [['compare', 'night', 'night']],
      [['show', 'night']],
      [['history', 'night']],
    ];
    for (const [args, options] of readers) {
      const { seconds, megabytes } = await profileOurs(box, args, options);
      note(`  peak memory of ${args[0]} (${seconds.toFixed(1)} s)`, megabytes, ' MB', 400);
    }

    rmSync(box.path('night/logs'), { recursive: true });
    await timeOurs(box, ['merge', 'night', '-o', 'alone'], red);
    const [{ caseResults, caseResultsLeftOut = 0 }] = JSON.parse(box.read('alone/summary.json')).suites[0]
      .tests;
    note(
      '  failing cases that events.jsonl does not name',
      failed - caseResults.length - caseResultsLeftOut,
      '',
      0,
    );
  });

export async function listing() {
  await withPrograms(['rocsparse'], async (box, env) => {
    const args = [`--gtest_filter=${components.rocsparse.filters.full}`, '--gtest_list_tests'];
    const { tree: bare } = await timeTree(box, box.path('rocm/bin/rocsparse-test'), args, { env });
    const { tree: ours } = await profileOurs(box, ['list', '--cases'], { timer: timeTree });
    const what = `list --cases of rocsparse, the largest process / the bare listing's (${bare.megabytes.toFixed(0)} MB)`;
    note(what, ours.megabytes / bare.megabytes, 'x', 1.1);
    note(`  CPU time (${bare.cpuSeconds.toFixed(0)} s)`, ours.cpuSeconds / bare.cpuSeconds, 'x', 1.1);
  });
  await withPrograms(['rocblas'], async (box) => {
    box.setFilter('rocblas', '*');
    const { seconds, megabytes, printed } = await profileOurs(box, ['list', '--cases', '--json']);
    const what = `list --cases of all of rocblas (${seconds.toFixed(0)} s, ${(printed / 1e6).toFixed(0)} MB printed)`;
    note(`${what}, our peak memory`, megabytes, ' MB', 400);
  });
}

/** Cases that take a fifth of a second, and cases that take a third of a millisecond. */
const LANE_SUITES = [
  'daily_lapack/POTRF.*:daily_lapack/GETF2.*:daily_lapack/GEQR2.*-*complex*:*batched*',
  'checkin_lapack/*-*known_bug*',
];

export async function twoLanes() {
  for (const filter of LANE_SUITES)
    await withPrograms(['rocsolver'], (box, env) => onTwoLanes(box, env, filter));
}

async function onTwoLanes(box, env, filter) {
  box.setFilter('rocsolver', filter);
  const ownShards = async () => {
    const shards = ['0', '1'].map((GTEST_SHARD_INDEX) =>
      time(box, box.path('rocm/bin/rocsolver-test'), [`--gtest_filter=${filter}`], {
        exitCode: 1,
        env: { ...env, GTEST_SHARD_INDEX, GTEST_TOTAL_SHARDS: '2' },
      }),
    );
    return { seconds: Math.max(...(await Promise.all(shards)).map(({ seconds }) => seconds)) };
  };
  let runs = 0;
  const onLanes = () => timeOurs(box, ['--gpus', '2', '-o', `out-${++runs}`], { exitCode: 1 });
  const [own, ours] = await medians(3, ownShards, onLanes);
  const what = `${figure(casesIn(box, 'out-1').ran)} cases of rocsolver on 2 lanes`;
  note(`${what} / its own two shards (${own.toFixed(1)} s)`, ours / own, 'x', 1.1);
}
