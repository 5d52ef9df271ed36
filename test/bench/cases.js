// One GoogleTest entry on lanes and shards, beside GoogleTest's own sharding.
import { readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { readCaseFile } from '../../dist/record/caseFiles.js';
import { readEvents } from '../support/cli.js';
import { requireTool } from '../support/tools.js';
import {
  heavyTailed,
  note,
  profileOurs,
  random,
  seeds,
  sum,
  time,
  timeOurs,
  withSandbox,
} from './measure.js';

const CASES = 480;
const CASE_SECONDS = 64;
const LANES = 8;
const SHARDS = 4;

/** Each gives the weight of every case. */
const SHAPES = {
  periodic(draw) {
    const phase = Math.floor(draw() * 8);
    return Array.from({ length: CASES }, (_, n) => (n % 8 === phase ? 12 : 1) * (0.8 + 0.4 * draw()));
  },
  'log-normal': (draw) => heavyTailed(CASES, draw, 1),
};

async function compile(box) {
  const source = fileURLToPath(new URL('sleeping.cpp', import.meta.url));
  const compiler = requireTool('g++', 'Install g++ and libgtest-dev');
  await execa(compiler, ['-O0', source, '-o', box.path('sleeping'), '-lgtest', '-pthread']);
  box.write('profiles/sleeping.yaml', 'version: 1\nsplit: slices\n');
  const payload = box.payload('bin/sleeping', [{ name: 'suite', command: [box.path('sleeping')] }]);
  return { payload, flags: ['sleeping', '--profiles', 'profiles'] };
}

/** Makes the program's cases sleep in proportion to the weights, and returns their seconds. */
function setCases(box, weights, startupSeconds) {
  const durations = weights.map((weight) => (weight * CASE_SECONDS) / sum(weights));
  box.env.DURATIONS = box.write('durations', durations.join('\n'));
  box.env.STARTUP = String(startupSeconds);
  return durations;
}

/** The wall time of one process for each slice, all at once. */
async function ownSharding(box, total) {
  const slices = Array.from({ length: total }, (_, index) =>
    time(box, box.path('sleeping'), [], {
      env: { GTEST_TOTAL_SHARDS: `${total}`, GTEST_SHARD_INDEX: `${index}` },
    }),
  );
  return Math.max(...(await Promise.all(slices)).map(({ seconds }) => seconds));
}

/** Runs on all lanes without timings, and then with those that this has left. */
async function onLanes(box, flags, out) {
  const run = async (...more) => (await timeOurs(box, [...flags, '--gpus', 'all', ...more])).seconds;
  const untimed = await run('-o', out);
  return { untimed, timed: await run('--timings', `${out}/timings.json`) };
}

/** The time of the cases in each shard's record. The shards run at once, and their merge has to be green. */
async function onShards(box, flags, timings, out) {
  const folders = Array.from({ length: SHARDS }, (_, k) => `${out}/${k + 1}`);
  await Promise.all(
    folders.map((folder, k) =>
      timeOurs(box, [...flags, '--shard', `${k + 1}/${SHARDS}`, '--timings', timings, '-o', folder]),
    ),
  );
  await timeOurs(box, ['merge', out]);
  return folders.map((folder) =>
    sum(
      readEvents(box.path(folder), 'test-finished')
        .flatMap(({ caseFile }) => [...readCaseFile(box.path(folder, caseFile))])
        .map(({ seconds }) => seconds),
    ),
  );
}

const overMean = (loads) => Math.max(...loads) / (sum(loads) / loads.length);

export const cases = () =>
  withSandbox(async (box) => {
    const { flags } = await compile(box);
    box.gpus(Array(LANES).fill(90402));
    for (const seed of seeds) {
      for (const [shape, weightsOf] of Object.entries(SHAPES)) {
        const durations = setCases(box, weightsOf(random(seed)), 1);
        const ideal = 1 + Math.max(CASE_SECONDS / LANES, ...durations);
        const out = `${shape}-${seed}`;
        const { untimed, timed } = await onLanes(box, flags, out);
        const what = `${CASES} ${shape} cases (seed ${seed})`;
        note(
          `${what} on ${LANES} lanes / the ideal ${ideal.toFixed(1)} s, with timings`,
          timed / ideal,
          'x',
          1.25,
        );
        note('  without timings', untimed / ideal, 'x', 1.6);
        note("  GoogleTest's own sharding", (await ownSharding(box, LANES)) / ideal, 'x');

        const loads = await onShards(box, flags, `${out}/timings.json`, `${out}-shards`);
        note(`${what}, slowest of ${SHARDS} shards / their mean, with timings`, overMean(loads), 'x', 1.03);
        const slices = loads.map((_, k) => sum(durations.filter((_, n) => n % SHARDS === k)));
        note("  GoogleTest's own sharding", overMean(slices), 'x');
      }
    }
  });

export const slowStart = () =>
  withSandbox(async (box) => {
    const { flags } = await compile(box);
    box.gpus(Array(LANES).fill(90402));
    setCases(box, Array(CASES).fill(1), 10);
    const own = await ownSharding(box, LANES);
    const { untimed, timed } = await onLanes(box, flags, 'even');
    const what = `even cases, 10 s of start-up, ${LANES} lanes / GoogleTest's own (${own.toFixed(1)} s)`;
    note(`${what}, with timings`, timed / own, 'x', 1.1);
    note('  without timings', untimed / own, 'x', 1.1);
  });

export const million = () =>
  withSandbox(async (box) => {
    const { payload, flags } = await compile(box);
    box.env.CASES = '100000';
    const small = await profileOurs(box, flags);
    box.env.CASES = '1000000';
    const bare = await time(box, 'ctest', ['-V'], { cwd: payload });
    const large = await profileOurs(box, [...flags, '-o', 'whole']);
    const what = `1,000,000 empty cases, more than bare ctest (${bare.seconds.toFixed(1)} s)`;
    note(`${what}, a case`, large.seconds - bare.seconds, ' µs', 60);
    note('  our peak memory', large.megabytes, ' MB', 400);
    note(
      `  our CPU time / that for 100,000 (${small.cpuSeconds.toFixed(1)} s)`,
      large.cpuSeconds / small.cpuSeconds,
      'x',
      12,
    );

    // Two shards, so that the merge also has to prove that they fit together.
    for (const k of [1, 2]) await timeOurs(box, [...flags, '--shard', `${k}/2`, '-o', `shards/${k}`]);
    note('  peak memory of their merge', (await profileOurs(box, ['merge', 'shards'])).megabytes, ' MB', 400);

    // Empty cases would leave nothing to name, so the same record gets long names and log-normal times.
    const [{ caseFile }] = readEvents(box.path('whole'), 'test-finished');
    const durations = heavyTailed(1_000_000, random(seeds[0]), 1.5);
    const lines = readFileSync(box.path('whole', caseFile), 'utf8').trimEnd().split('\n');
    const lengthen = (line, n) =>
      JSON.stringify(['passed', durations[n] / 100, `${JSON.parse(line)[2]}_${'f32_r_'.repeat(20)}`]);
    box.write(`whole/${caseFile}`, `${lines.map(lengthen).join('\n')}\n`);
    const { megabytes } = await profileOurs(box, ['merge', 'whole', '-o', 'merged']);
    note(
      'timings.json for 1,000,000 log-normal cases with long names',
      statSync(box.path('merged/timings.json')).size / 1e6,
      ' MB',
      5,
    );
    note('  peak memory of the merge that writes it', megabytes, ' MB', 400);
  });
