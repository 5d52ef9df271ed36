// Running 15 million cases would take an hour, so the nights are records that are written as a run would write them.
import { record } from '../support/records.js';
import { note, profileOurs, random, seeds, withSandbox } from './measure.js';

const NIGHTS = 30;
const SHARDS = 4;
const CASES = 500_000;
const ROUTINES = ['gemm', 'gemv', 'axpy', 'trsm', 'syrk', 'dot', 'nrm2', 'herk', 'trmv', 'scal'];

/** As long as rocBLAS's. */
const nameOf = (n) =>
  `_/${ROUTINES[n % 10]}_strided_batched.blas3_tensile/nightly_${ROUTINES[n % 10]}_medium_f${16 << (n % 3)}_r_NT_${n % 977}_${n % 1024}_${n}_1_0_1024`;

export const history = () =>
  withSandbox(async (box) => {
    const draw = random(seeds[0]);
    for (let night = 0; night < NIGHTS; night++) {
      const statusOf = (n) =>
        (night >= 20 && n % 210 === 0) || (n % 1000 === 1 && draw() < 0.2) ? 'failed' : 'passed';
      for (let index = 1; index <= SHARDS; index++) {
        const own = Array.from({ length: CASES / SHARDS }, (_, n) => n * SHARDS + index - 1);
        record({ sliced: true, shard: { index, total: SHARDS }, buildId: `build-${night}` })
          .run({
            cases: Object.fromEntries(own.map((n) => [nameOf(n), statusOf(n)])),
            times: (_, n) =>
              (n % 50 === 0 ? 0.5 : 0.004) * (1 + draw() / 5) * (night >= 25 && n % 500 === 0 ? 4 : 1),
          })
          .write(box.path('nights', `${night}`, `${index}`));
      }
    }
    const { seconds, megabytes } = await profileOurs(box, ['history', 'nights', '-o', 'history']);
    const { counts } = JSON.parse(box.read('history/history.json'));
    if (counts.failing < CASES / 210 || counts.slower < CASES / 1000) throw new Error(JSON.stringify(counts));
    note('the history of 30 nights of 500,000 cases, with its page', seconds, ' s', 60);
    note('  peak memory', megabytes, ' MB', 500);
  });
