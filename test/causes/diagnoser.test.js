import { appendFileSync } from 'node:fs';
import { mock } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Diagnoser } from '../../dist/causes/diagnoser.js';
import { Rulebook } from '../../dist/causes/rulebook.js';
import { Sandbox } from '../support/sandbox.js';

// A failed case waits only so long for its output, and a search is given up in the end.
mock.method(performance, 'now', () => 0);

const box = new Sandbox(t);
let serial = 0;

function open(output, { causes = [], systemRoot = '/nonexistent' } = {}) {
  const log = box.write(`${++serial}.log`, output);
  const [cases, warnings] = [[], []];
  const rulebook = new Rulebook('suite', causes, { warn: (_, message) => warnings.push(message) });
  const { signal } = new AbortController();
  const subject = { log, framework: 'GoogleTest', rulebook, systemRoot, signal };
  const diagnoser = new Diagnoser(subject, (result) => cases.push(result));
  const diagnose = async (failure) => {
    const { diagnosis, position } = await diagnoser.diagnose({ cause: { kind: 'exit-code' }, ...failure });
    return { ...diagnosis, position };
  };
  return { log, diagnoser, diagnose, cases, warnings };
}

const signal = (words) => ({ cause: { kind: 'signal', words } });
const FAULT =
  'Memory access fault by GPU node-2 (Agent handle: 0x55d0) on address 0x7f3a000. Reason: Page not present or supervisor privilege.';
const QUEUE = ':0:rocdevice.cpp :2992: 1 us: Callback: Queue 0x7f00 aborting with error : HSA_STATUS_ERROR';

t.test('each message has its kind, and a summary without what varies', async (t) => {
  const messages = [
    [FAULT, 'gpu-memory-fault', 'a GPU memory fault'],
    ['Memory Fault Error [host: a, GPU index: 0, faulting addr: 0x1, kernel: k]', 'gpu-memory-fault'],
    ['Queue error - HSA_STATUS_ERROR_MEMORY_FAULT', 'gpu-memory-fault'],
    ['Memory critical error by agent node-0 (Agent handle: 0x1). Reason: Memory in use.', 'gpu-memory-fault'],
    ['HIP error: an illegal memory access was encountered', 'gpu-memory-fault'],
    [`${QUEUE}_MEMORY_APERTURE_VIOLATION: beyond the largest address code: 0x29`, 'gpu-memory-fault'],
    [
      `${QUEUE}_EXCEPTION: code: 0x1016`,
      'gpu-kernel-error',
      'a GPU kernel ended with HSA_STATUS_ERROR_EXCEPTION',
    ],
    [`${QUEUE.replace('abort', 'Abort')}_OUT_OF_RESOURCES: Available Free mem : 0 MB`, 'out-of-memory'],
    ['unspecified launch failure', 'gpu-kernel-error'],
    ['HW Exception by GPU node-3 (Agent handle: 0x1) reason :GPU Hang', 'gpu-hang'],
    ['HW Exception by GPU node-3 (Agent handle: 0x1) reason :ECC', 'gpu-hardware-error'],
    [FAULT.replace(/Page.*/, 'DRAM ECC failure.'), 'gpu-hardware-error'],
    [FAULT.replace(/Page.*/, 'Generic hang recovery.'), 'gpu-hang'],
    ['error: no ROCm-capable device is detected (100)', 'no-device', 'no GPU was visible'],
    ['Unable to open /dev/kfd read-write: Permission denied', 'no-device'],
    ['hipMalloc: hipErrorOutOfMemory', 'out-of-memory', 'the GPU ran out of memory'],
    [
      "terminate called after throwing an instance of 'std::bad_alloc'",
      'out-of-memory',
      'the host ran out of memory',
    ],
    ['no kernel image is available for execution on the device', 'no-kernel-image'],
    ['invalid device function', 'no-kernel-image'],
    ['rocBLAS error: Cannot read /opt/rocm/lib/TensileLibrary.dat: No such file', 'no-kernel-image'],
    [
      './a: error while loading shared libraries: libamdhip64.so.7: cannot open shared object file',
      'missing-library',
      'the library libamdhip64.so.7 could not be loaded',
    ],
    [
      'ImportError: libhsa.so.1: cannot open shared object file',
      'missing-library',
      'the library libhsa.so.1 could not be loaded',
    ],
    ['./a: symbol lookup error: ./a: undefined symbol: hipInit', 'missing-library'],
    [
      '==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x602',
      'sanitizer',
      'AddressSanitizer reported an error (heap-use-after-free)',
    ],
    [
      '/src/a.cpp:7:12: runtime error: signed integer overflow',
      'sanitizer',
      'undefined behaviour at a.cpp:7',
    ],
    [
      "a: /src/gemm.cpp:42: int main(): Assertion `n > 0' failed.",
      'assertion',
      'an assertion failed at gemm.cpp:42',
    ],
    ['/src/gemm.cpp:43: Failure', 'assertion', 'an assertion failed at gemm.cpp:43'],
    ['/src/gemm.cpp:44: FAILED:', 'assertion', 'an assertion failed at gemm.cpp:44'],
    [
      'c.cpp:6: FAILED:\ndue to a fatal error condition:\nSIGSEGV - Segmentation violation signal',
      'signal',
      'killed by SIGSEGV',
    ],
    [
      '  File "/t/a.py", line 3, in <module>\n    assert 0\nAssertionError',
      'assertion',
      'an assertion failed at a.py:3',
    ],
    [
      "KeyError: 'x'\n\nDuring handling\nValueError: 17",
      'python-exception',
      'a Python exception (ValueError)',
    ],
    [
      "ModuleNotFoundError: No module named 'numpy'",
      'python-exception',
      'the Python module numpy is missing',
    ],
    [
      '  File "/lib/subprocess.py", line 9, in wait\n    raise TimeoutExpired(a)\nsubprocess.TimeoutExpired: 5 seconds',
      'python-exception',
      'a Python exception (TimeoutExpired)',
    ],
    [
      'mpirun noticed that process rank 1 with PID 0 on node x exited on signal 11 (Segmentation fault).',
      'signal',
      'a signal ended an MPI rank (Segmentation fault)',
    ],
    [
      'MPI_ABORT was invoked on rank 0 in communicator MPI_COMM_WORLD',
      'communication',
      'a rank called MPI_Abort',
    ],
    ['hipFFT error: HIPFFT_INVALID_PLAN', 'library-error', 'a call returned HIPFFT_INVALID_PLAN'],
    // The evidence drops pytest's margin.
    [
      'E    subprocess.TimeoutExpired: 5 seconds',
      'python-exception',
      'a Python exception (TimeoutExpired)',
      'subprocess.TimeoutExpired: 5 seconds',
    ],
    ['Could not initialize Tensile host:', 'no-kernel-image'],
    ['rocBLAS error: Could not initialize Tensile host: No devices found', 'no-device'],
    ['free(): double free detected in tcache 2', 'heap-corruption'],
    [
      '==41==ERROR: AddressSanitizer: attempting double-free on 0x602',
      'sanitizer',
      'AddressSanitizer reported an error (double-free)',
    ],
  ];
  for (const [message, kind, summary, line = message.split('\n').at(-1)] of messages) {
    const found = await open(`before\n${message}\nafter\n`).diagnose();
    t.strictSame([found.kind, summary && found.summary, found.line], [kind, summary, line], message);
  }
  for (const line of ['sh: 1: mpirun: not found\n', './a.sh: line 3: mpirun: command not found\n']) {
    t.has(await open(line).diagnose(), { summary: 'the program mpirun was not found', line: line.trim() });
    t.has(await open(`${line}going on without it\n`).diagnose(), { kind: 'exit-code' });
  }
  t.has(await open('all is well\n').diagnose(), { kind: 'exit-code', line: undefined });
  for (const between of ['', '  {Unknown expression after the reported line}\n']) {
    const fatal = `c.cpp:6: FAILED:\n${between}due to a fatal error condition:\n  SIGSEGV\n`;
    t.has(await open(fatal).diagnose(signal('SegFault')), { kind: 'signal' }, 'Catch2 reports a signal');
  }
  t.has(await open('').diagnose(signal('SegFault')), { kind: 'signal', signal: 'SIGSEGV' });
});

t.test('evidence is found anywhere, and a cause wins over its consequence', async (t) => {
  const noise = Buffer.alloc(1_300_000, 'caf\xe9 noise\n', 'latin1');
  const log = Buffer.concat([Buffer.from('out of memory\n'), noise, Buffer.from(`\n${FAULT}\n`), noise]);
  t.has(await open(log).diagnose(), { kind: 'gpu-memory-fault', position: log.indexOf(FAULT) });
  const oneLine = `${'x'.repeat(512 * 1024 - 10)}${FAULT}${'y'.repeat(600_000)}`;
  const found = await open(oneLine).diagnose();
  t.has(found, { kind: 'gpu-memory-fault', position: oneLine.indexOf(FAULT) });
  t.ok(found.line.length <= 600);
});

t.test('what an earlier case printed is not blamed', async (t) => {
  const earlier = '[ RUN      ] A.a\nout of memory, as intended\n[       OK ] A.a (0 ms)\n[ RUN      ] A.b\n';
  const crash = { ...signal('SegFault'), inCase: 'later' };
  t.has(await open(earlier).diagnose(crash), { kind: 'signal' });
  t.has(await open(`${earlier}hipErrorNoDevice\n`).diagnose(crash), { kind: 'no-device' });
  t.has(await open('out of memory\n').diagnose(crash), { kind: 'signal' }, 'nor without marks');
  t.has(await open(`out of memory\n${FAULT}\n`).diagnose(crash), { kind: 'gpu-memory-fault' });
  const failed = `${earlier}a.cpp:3: Failure\n[  FAILED  ] A.b (1 ms)\n`;
  const cause = { kind: 'failed-cases', framework: 'GoogleTest', amount: 1 };
  t.has(await open(failed).diagnose({ cause }), { kind: 'assertion' });
  const timeout = { cause: { kind: 'timeout', seconds: 1, source: '--timeout' }, endedByUs: true };
  t.has(await open('out of memory\nKilled\n').diagnose(timeout), { kind: 'timeout' });
});

t.test('a failed case waits for its output, and the cases keep their order', async (t) => {
  const { log, diagnoser, cases } = open('');
  diagnoser.addCase({ name: 'A.a', status: 'failed', message: '/src/a.cpp:3: Failed' });
  diagnoser.addCase({ name: 'A.b', status: 'passed' });
  diagnoser.addCase({ name: 'A.c', status: 'failed', message: '/src/a.cpp:9: Failed' });
  diagnoser.addCase({ name: 'A.d', status: 'failed', message: '/src/a.cpp:12: hipErrorNoDevice' });
  diagnoser.addCase({
    name: 'e',
    status: 'failed',
    message: 'assert 0\n\n    # out of memory\n>   assert 0\nE   assert 0\n\nt.py:4: AssertionError',
  });
  diagnoser.addCase({
    name: 'f',
    status: 'failed',
    message: 'c.cpp:5: FAILED: REQUIRE( n )\nin the section a',
  });
  diagnoser.addCase({ name: 'g', status: 'failed', message: 'c.cpp:6:\nn == 1\n0 == 1' });
  diagnoser.addCase({
    name: 'h',
    status: 'timeout',
    message: 't.py:7: in the test\nE   Failed: Timeout >1.0s',
  });
  await sleep(50);
  appendFileSync(
    log,
    `[ RUN      ] A.a\n${FAULT}\n[  FAILED  ] A.a, where GetParam() = 3 (0 ms)\n` +
      '[ RUN      ] A.b\nout of memory\n[       OK ] A.b (0 ms)\n[ RUN      ] A.c\n[  FAILED  ] A.c (0 ms)\n',
  );
  await diagnoser.flushCases();
  t.same(
    cases.map(({ diagnosis }) => diagnosis?.summary),
    [
      'a GPU memory fault',
      undefined,
      'an assertion failed at a.cpp:9',
      'no GPU was visible',
      'an assertion failed at t.py:4',
      'an assertion failed at c.cpp:5',
      'an assertion failed at c.cpp:6',
      "a case ran into its framework's time-out",
    ],
  );
});

t.test('a failed case gets the parameter that its name only numbers', async (t) => {
  const dump = '8-byte object <01-00 00-00 00-00 00-00>';
  const rows = [
    { name: 'a/S.c/1', where: 'GetParam() = ({ 10, 10 }, 2)', parameter: '({ 10, 10 }, 2)' },
    { name: 'a/S/3.c', where: 'TypeParam = std::pair<int, float>', parameter: 'std::pair<int, float>' },
    { name: 'a/S/3.c/2', where: 'TypeParam = int and GetParam() = 7', parameter: 'int, 7' },
    { name: 'a/S/3.c/3', where: `TypeParam = int and GetParam() = ${dump}`, parameter: 'int' },
    { name: 'a/S.c/4', where: `GetParam() = (3, ${dump})`, parameter: `(3, ${dump})` },
    { name: 'a/S.c/5', where: `GetParam() = ${'x'.repeat(20_000)}`, parameter: `${'x'.repeat(199)}…` },
    { name: 'a/S.c/6', where: 'GetParam() = { N: 5 }\n', parameter: '{ N: 5 }' },
    { name: 'a/S.c/7', where: `GetParam() = ${dump}` },
    { name: 'a/S.c/8', where: `GetParam() = (${dump}, ${dump})` },
    { name: 'a/S.c/f32_9', where: 'GetParam() = { N: 9 }\n' },
    { name: 'a/S/float.c', where: 'TypeParam = float' },
  ];
  const mark = ({ name, where }) => `\x1b[0;31m[  FAILED  ] \x1b[m${name}, where ${where}`;
  const { diagnoser, cases } = open(
    [
      ...rows.map((row) => `[ RUN      ] ${row.name}\nhipErrorNoDevice\n${mark(row)} (3 ms)`),
      `[==========] 11 tests from 1 test suite ran.\n[  FAILED  ] 11 tests, listed below:`,
      ...rows.map(mark),
    ].join('\n'),
  );
  for (const { name } of rows) diagnoser.addCase({ name, status: 'failed', message: 'a.cpp:3: Failed' });
  await diagnoser.flushCases();
  t.strictSame(
    cases.map(({ parameter }) => parameter),
    rows.map(({ parameter }) => parameter),
  );
  t.strictSame(
    cases.map(({ diagnosis }) => diagnosis.kind),
    rows.map(() => 'no-device'),
    'each keeps what it printed, whatever the closing list repeats',
  );
});

t.test('a kill is for lack of memory only probably, unless the cgroup has counted it', async (t) => {
  const layouts = [
    ['0::/job/step\n', 'job/step/memory.events'],
    ['0::/hidden\n', 'memory.events'],
    ['4:memory:/job\n0::/\n', 'memory/job/memory.oom_control'],
  ];
  for (const [position, [membership, file]] of layouts.entries()) {
    const root = `system${position}`;
    box.write(`${root}/proc/self/cgroup`, membership);
    const setKills = (kills) =>
      box.write(`${root}/sys/fs/cgroup/${file}`, `oom_kill_disable 0\noom_kill ${kills}\n`);
    setKills(2);
    const { diagnose } = open('', { systemRoot: box.path(root) });
    const killed = signal('Subprocess killed');
    t.has(await diagnose(killed), { summary: 'probably killed for lack of memory', signal: 'SIGKILL' });
    setKills(3);
    t.has(await diagnose(killed), { kind: 'out-of-memory', summary: 'killed for lack of memory' });
    t.has(await diagnose({ ...killed, endedByUs: true }), { kind: 'signal' });
    t.has(await diagnose(signal('SegFault')), { kind: 'signal' });
  }
  t.has(await open('Killed\n').diagnose(), { summary: 'probably killed for lack of memory', line: 'Killed' });
});

t.test('the rules of a profile come first, and are given up if they backtrack', async (t) => {
  const stale = { kind: 'stale-db', matches: '^Db is \\w+$', summary: 'it costs $1', advice: 'remove it' };
  t.has(await open(`${FAULT}\nDb is old\n`, { causes: [stale] }).diagnose(), {
    kind: 'stale-db',
    summary: 'it costs $1',
    advice: 'remove it',
    line: 'Db is old',
  });
  const slow = open(`${'a'.repeat(60)}!\n${FAULT}\n`, { causes: [{ ...stale, matches: '^(a+)+$' }] });
  t.has(await slow.diagnose(), { kind: 'gpu-memory-fault' });
  t.match(slow.warnings, [/suite: the "causes" of its profile take too long/]);
});
