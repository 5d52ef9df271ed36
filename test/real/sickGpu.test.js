// Real programs on a GPU that faults at every launch. Many of their cases launch nothing, and pass there too.
import t from 'tap';
import { sameCases, withStatus } from './support/agreement.js';
import { RealSandbox } from './support/realSandbox.js';
import { readReportedCases, readSummary } from './support/results.js';

const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: 3 });

// Some cases of each launch a kernel and pass although it does nothing. An ignore list leaves out those that fail.
const FILTERS = { rocsolver: 'checkin_lapack/POTF2.*', rocblas: '*axpy*quick*f32_r*' };
const healthy = {};
for (const [name, filter] of Object.entries(FILTERS)) {
  box.setFilter(name, filter);
  healthy[name] = (await box.oracle(name, { filter })).cases;
}
const passing = (name) => [name, ...box.ignoring(withStatus(healthy[name], 'failed'))];

for (const [name, fault] of [
  ['rocsolver', 'memory-fault'],
  ['rocblas', 'segv'],
]) {
  t.test(`${name}: the one GPU of three with a ${fault} at every launch is retired`, async (t) => {
    const env = { HIP_STAND_IN_FAULT: fault, HIP_STAND_IN_EVERY: '1', HIP_STAND_IN_GPU: '1' };
    const { exitCode, stdout, out } = await box.run([...passing(name), '--gpus', '3'], { env });
    const { counts, retiredGpus } = readSummary(out);
    const wanted = withStatus(healthy[name], 'passed');
    t.equal(exitCode, 0, 'the exit code', { stdout: stdout.slice(-2000) });
    t.strictSame(
      retiredGpus.map(({ index }) => index),
      [1],
    );
    t.match(retiredGpus[0]?.evidence, /went wrong on it .* passed on another GPU and went wrong on it again/);
    t.strictSame(counts, { ran: wanted.length, passed: wanted.length, skipped: 0, failed: 0, missing: 0 });
    sameCases(t, readReportedCases(out), wanted, 'each case is reported once, as passed');
  });
}

t.test('cases that fail on every GPU retire none', async (t) => {
  const { exitCode, out } = await box.run(['rocsolver', '--gpus', '3']);
  t.strictSame([exitCode, readSummary(out).retiredGpus], [1, []]);
  sameCases(t, readReportedCases(out), healthy.rocsolver, 'each case has its own status');
});

t.test(
  'where every launch aborts, few starts follow, the rest are missing and the cause is named',
  async (t) => {
    const env = { HIP_STAND_IN_FAULT: 'memory-fault' };
    const all = healthy.rocsolver;
    const { exitCode, stdout, out, starts } = await box.runCounting(['rocsolver'], { env });
    const { counts } = readSummary(out);
    t.equal(exitCode, 1);
    t.equal(starts, counts.failed + 1, 'one for each crash, and a listing');
    t.ok(starts <= 12, `${starts} starts`);
    t.equal(counts.missing, all.length - counts.ran);
    t.ok(counts.missing > all.length / 2);
    t.match(stdout, /gave up on the remaining cases of .* processes ended early.*: .*GPU memory/);
  },
);
