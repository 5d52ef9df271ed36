// rocfft-test carries on after its GPU has failed, and skips each later case. Its starts are slow, so few are made.
import t from 'tap';
import { readJson } from '../support/cli.js';
import { RealSandbox } from './support/realSandbox.js';
import { readExecutedCases, readSummary } from './support/results.js';

/** Six transforms. Each asks for the free memory, launches kernels, and fails its comparison as those do nothing. */
const TRANSFORMS = 'pow2_1D/*/complex_forward_len_16_single_*_CI_ostride_1_CI_*';
const ALL_FAILED = { ran: 6, passed: 0, skipped: 0, failed: 6, missing: 0 };

async function runWith(t, filter, fault, { once }) {
  const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: 1 });
  box.setFilter('rocfft', filter);
  const env = { HIP_STAND_IN_FAULT: fault, ...(once && { HIP_STAND_IN_ONCE: box.path('struck') }) };
  const run = await box.runCounting(['rocfft', '--seed', '7'], { env });
  const { caseResults } = readJson(run.out, 'summary.json').suites[0].tests[0];
  const failsItsComparison = caseResults.map((own) => JSON.stringify(own).includes('L2 test failed'));
  const statuses = readExecutedCases(run.out).map(({ status }) => status);
  return { ...run, ...readSummary(run.out), statuses, failsItsComparison };
}

t.jobs = 3;

t.test('a GPU that stays lost does not pass, although the program skips and exits with 0', async (t) => {
  const filter = 'rocfft_UnitTest.plan_description:pow2_1D/*/real_forward_len_16_single_op_batch_1_*';
  const { exitCode, counts, problems } = await runWith(t, filter, 'lost', { once: false });
  t.strictSame([exitCode, counts], [4, { ran: 1, passed: 1, skipped: 0, failed: 0, missing: 1 }]);
  t.match(problems, [/no result for 1 GoogleTest case: it was skipped, but for a fault/]);
});

t.test('after a GPU was lost once, every case gets its own result', async (t) => {
  const run = await runWith(t, TRANSFORMS, 'lost', { once: true });
  t.strictSame([run.exitCode, run.counts, run.problems], [1, ALL_FAILED, []]);
  t.strictSame(run.statuses, ['skipped', ...Array(6).fill('failed')], 'only the first ran twice');
  t.strictSame(run.failsItsComparison, Array(6).fill(true));
});

t.test('after an illegal address, that case fails and its victims get their own results', async (t) => {
  const run = await runWith(t, TRANSFORMS, 'sticky', { once: true });
  t.strictSame([run.exitCode, run.counts, run.problems], [1, ALL_FAILED, []]);
  t.strictSame(run.failsItsComparison, [false, ...Array(5).fill(true)]);
  t.ok(run.starts <= 4, `${run.starts} starts`);
});
