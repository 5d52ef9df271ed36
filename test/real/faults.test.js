// Each fault of the HIP stand-in does to a bare program what prefix/standIns/faults.h says, and a run names its cause.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { readEvents, readJson, waitFor } from '../support/cli.js';
import { sameCases, withStatus } from './support/agreement.js';
import { RealSandbox } from './support/realSandbox.js';

const box = await RealSandbox.open(t, { hip: 'stand-in' });

const options = (fault, env) => ({ tier: 'quick', env: { HIP_STAND_IN_FAULT: fault, ...env } });
const lastStarted = (output) => [...output.matchAll(/^\[ RUN {6}\] (\S+)/gm)].at(-1)?.[1];
const count = (output, words) => output.split(words).length - 1;

// A case of rocsolver's quick tier launches one kernel or none. As kernels do nothing, those that launch one fail.
const { cases: healthy } = await box.oracle('rocsolver', { tier: 'quick' });
const launchers = withStatus(healthy, 'failed').map(({ name }) => name);

const fatalFaults = [
  { fault: 'abort', end: { signal: 'SIGABRT', exitCode: undefined } },
  { fault: 'segv', end: { signal: 'SIGSEGV', exitCode: undefined } },
  { fault: 'memory-fault', end: { signal: 'SIGABRT', exitCode: undefined } },
  { fault: 'exit-0', end: { signal: undefined, exitCode: 0 } },
];
for (const { fault, end } of fatalFaults) {
  t.test(`${fault} ends the program at the chosen launch`, async (t) => {
    const { signal, exitCode, all } = await box.bare('rocsolver', options(fault, { HIP_STAND_IN_AT: '3' }));
    t.strictSame({ signal, exitCode }, end);
    t.equal(lastStarted(all), launchers[2]);
  });
}

t.test(
  "memory-fault prints ROCr's message, and escapes the handler with which rocblas catches an abort",
  async (t) => {
    const caught = 'Received Aborted signal';
    t.match((await box.bare('rocblas', options('abort'))).all, caught);

    const { signal, all, stderr } = await box.bare('rocblas', options('memory-fault'));
    t.equal(signal, 'SIGABRT');
    t.notMatch(all, caught);
    t.match(stderr, /^Memory access fault by GPU node-\d+ .* Reason: Page not present/m);
  },
);

t.test('hang blocks in the launch until the program is ended', async (t) => {
  const program = box.bare('rocsolver', options('hang', { HIP_STAND_IN_ONCE: box.path('hung') }));
  t.teardown(() => program.kill('SIGKILL'));
  const isAsleep = () => /\) S /.test(readFileSync(`/proc/${program.pid}/stat`, 'utf8'));
  await waitFor(() => box.has('hung') && isAsleep());
  program.kill('SIGTERM');
  const { signal, all } = await program;
  t.equal(signal, 'SIGTERM');
  t.equal(lastStarted(all), launchers[0]);
});

t.test('sticky fails later calls with error 700, also in later cases', async (t) => {
  t.match((await box.bare('rocsolver', options('sticky'))).all, /\(hipFree\)\(d\)\s+Which is: 700$/m);

  // rocblas and rocsolver abort when they cannot free a handle. rocfft carries on.
  const { cases, all } = await box.oracle('rocfft', { ...options('sticky'), args: ['--seed', '7'] });
  t.equal(cases[0].status, 'failed');
  t.equal(count(all, 'hipMemGetInfo failure with error 700'), cases.length - 1);
});

t.test('oom fails the allocations of every later case', async (t) => {
  const before = await box.oracle('rocblas', { tier: 'quick' });
  const { cases, all } = await box.oracle('rocblas', options('oom'));
  const firstLaunch = before.cases.findIndex(({ status }) => status === 'failed');
  const victims = cases.slice(firstLaunch + 1);
  t.not(firstLaunch, -1);
  t.strictSame(cases.slice(0, firstLaunch), before.cases.slice(0, firstLaunch));
  t.equal(withStatus(victims, 'failed').length, victims.length);
  t.equal(count(all, 'Received uncaught exception: rocblas_status_memory_error'), victims.length);
});

t.test('lost makes rocfft skip every case and exit with 0', async (t) => {
  const { exitCode, cases, all } = await box.oracle('rocfft', { ...options('lost'), args: ['--seed', '7'] });
  t.equal(exitCode, 0);
  t.not(cases.length, 0);
  t.equal(withStatus(cases, 'skipped').length, cases.length);
  t.equal(count(all, 'hipMemGetInfo failure with error 700'), cases.length);
});

t.test('HIP_STAND_IN_EVERY repeats a fault that the program survives', async (t) => {
  const strikes = async (env) => {
    const { all } = await box.oracle('rocblas', { ...options('segv', env), filter: '*copy*quick*' });
    return count(all, 'Received Segmentation fault signal');
  };
  const launches = await strikes({ HIP_STAND_IN_EVERY: '1' });
  t.ok(launches > 5);
  t.equal(await strikes({ HIP_STAND_IN_EVERY: '5' }), Math.ceil(launches / 5));
  t.equal(await strikes({}), 1);
});

t.test('HIP_STAND_IN_GPU spares the other GPUs', async (t) => {
  const onGpu = (index) => options('abort', { HIP_STAND_IN_GPU: '1', ROCR_VISIBLE_DEVICES: index });
  t.equal((await box.bare('rocsolver', onGpu('1'))).signal, 'SIGABRT');
  sameCases(t, (await box.oracle('rocsolver', onGpu('0'))).cases, healthy, 'GPU 0 is healthy');
});

t.test('HIP_STAND_IN_ONCE strikes one of several concurrent processes', async (t) => {
  const once = options('abort', { HIP_STAND_IN_ONCE: box.path('struck') });
  const results = await Promise.all([1, 2, 3].map(() => box.bare('rocsolver', once)));
  t.strictSame(results.map(({ signal }) => signal).sort(), ['SIGABRT', undefined, undefined]);
});

const causes = [
  { name: 'rocblas', fault: 'segv', causeKind: 'signal' },
  { name: 'rocblas', fault: 'oom', causeKind: 'out-of-memory' },
  { name: 'rocblas', fault: 'hang', causeKind: 'timeout', env: { ROCBLAS_TEST_TIMEOUT: '2' } },
  { name: 'rocsolver', fault: 'oom', causeKind: 'out-of-memory' },
  { name: 'rocsolver', fault: 'sticky', causeKind: 'gpu-memory-fault' },
];
for (const { name, fault, causeKind, env } of causes) {
  t.test(`${fault} in ${name} is put down to ${causeKind}`, async (t) => {
    const once = { ...env, HIP_STAND_IN_ONCE: box.path(`${name}-${fault}`) };
    const { out } = await box.run([name, '--test-type', 'quick'], { env: options(fault, once).env });
    const kinds = new Set(
      readJson(out, 'summary.json').suites[0].tests[0].caseResults.map((one) => one.causeKind),
    );
    t.strictSame(
      [...kinds].filter((kind) => kind !== 'assertion'),
      [causeKind],
    );
  });
}

t.test("rocsolver's failed cases have the parameters that their names number", async (t) => {
  const { all } = await box.bare('rocsolver', { tier: 'quick' });
  const { out } = await box.run(['rocsolver', '--test-type', 'quick']);
  const recorded = readEvents(out, 'cases-finished').flatMap(({ cases }) => cases);
  t.equal(recorded.length, launchers.length);
  for (const { name, parameter } of recorded) t.match(all, `${name}, where GetParam() = ${parameter} (`);
});

t.test('a bad value is refused by name', async (t) => {
  const bad = { HIP_STAND_IN_FAULT: 'abrot', HIP_STAND_IN_AT: '0', HIP_STAND_IN_ONCE: box.path('no/folder') };
  for (const [variable, value] of Object.entries(bad)) {
    const { exitCode, stderr } = await box.bare('rocsolver', options('abort', { [variable]: value }));
    t.equal(exitCode, 2);
    t.match(stderr, `${variable} is "${value}"`);
  }
});
