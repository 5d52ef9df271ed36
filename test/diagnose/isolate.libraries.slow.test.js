import { readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { isAlive, waitFor } from '../support/cli.js';
import { RPATH, RUNPATH, Stacks } from '../support/stacks.js';
import { ARRIVE, withEnoughTime } from '../support/timeLimits.js';
import { requireTool } from '../support/tools.js';

const NAMES = ['aa', 'bb', 'cc', 'dd', 'ee'];

/** Five libraries that differ and one that does not. */
function flat(t, fails, flagsOf = () => []) {
  return new Stacks(t, (prefix) => {
    for (const name of NAMES) prefix.library(name);
    prefix.library('same', { value: 0 });
    prefix.program(fails, { needs: [...NAMES, 'same'], flags: flagsOf(prefix) });
  });
}

/** Only on PATH to stand for a container that forbids namespaces. */
function withoutMounts(box) {
  box.script('tools/unshare', 'echo "unshare: unshare failed: Operation not permitted" >&2; exit 1');
  return { env: { PATH: `${box.path('tools')}:${process.env.PATH}` } };
}

const counted = ({ trials }) => trials.filter((trial) => trial.counted);

function assertProved(t, box, result) {
  const misplaced = counted(result).flatMap(({ base, swapped, loaded }) =>
    result.libraries
      .filter(({ name, differs }) => differs && name in loaded)
      .filter(
        ({ name }) =>
          !loaded[name].startsWith(box[(base === 'good') === swapped.includes(name) ? 'bad' : 'good'].dir),
      ),
  );
  t.same(misplaced, [], 'every counted trial loaded each library from the side that it names');
  const confirmations = counted(result).filter(({ purpose }) => purpose === 'confirm');
  t.same(
    confirmations.map(({ base, results }) => [base, results[0] === 'passed']),
    [
      ['good', false],
      ['bad', true],
    ],
    'it is confirmed in both directions',
  );
}

const LINKINGS = {
  'no search path': [() => [], 'library-path'],
  RUNPATH: [(prefix) => RUNPATH(prefix.path('lib')), 'library-path'],
  'RUNPATH from $ORIGIN': [() => RUNPATH('$ORIGIN/../lib'), 'library-path'],
  RPATH: [(prefix) => RPATH(prefix.path('lib')), 'preload'],
  'RPATH from $ORIGIN': [() => RPATH('$ORIGIN/../lib'), 'preload'],
};
for (const [title, [flagsOf, method]] of Object.entries(LINKINGS)) {
  t.test(`one culprit, with ${title}`, async (t) => {
    const box = flat(t, 'dd()', flagsOf);
    const before = box.snapshot();
    const result = await box.isolate([], withoutMounts(box));
    t.hasStrict(result, { version: 1, conclusion: 'libraries', exitCode: 0 });
    t.same(result.culprits, ['libdd.so.1']);
    t.equal(result.trials.at(-1).method, method);
    t.equal(result.libraries.find(({ name }) => name === 'libsame.so.1').differs, false);
    assertProved(t, box, result);
    t.same(box.snapshot(), before, 'neither prefix is changed');
    t.same(readdirSync(box.path('tmp')), []);
  });
}

t.test('two that only fail together', async (t) => {
  const box = flat(t, 'aa() && ee()', () => RPATH('$ORIGIN/../lib'));
  const result = await box.isolate(['--repeat', '2']);
  t.same(result.culprits, ['libaa.so.1', 'libee.so.1']);
  t.match(result.message, 'only fail together');
  t.same(result.trials.at(-1).results.length, 2);
  assertProved(t, box, result);
});

t.test('two that each break the test', async (t) => {
  const result = await flat(t, 'bb() || dd()').isolate();
  t.same(result.culprits, ['libbb.so.1', 'libdd.so.1']);
  t.match(result.message, 'Enough alone to break it: libbb.so.1; libdd.so.1');
});

t.test('none: the verdict follows the test binary', async (t) => {
  const box = flat(t, 'BAD');
  t.match(await box.isolate(), { conclusion: 'test-binary', exitCode: 0, culprits: { length: 0 } });
  const { stdout, exitCode } = await box.cli(box.args);
  t.equal(exitCode, 0);
  t.match(stdout, 'The verdict follows the test binary and no library');
  t.match(stdout, /5 +search +good +all 5 bad +library-path +passed +proved/);
  t.match(stdout, '  | wrong result');
  t.match(
    (await box.cli([...box.args, '--format', 'markdown'])).stdout,
    '| 2 | baseline | bad | nothing | - | failed | proved |',
  );
  t.equal(
    (await new Stacks(t, (prefix) => prefix.program('BAD')).isolate()).conclusion,
    'test-binary',
    'with no library at all',
  );
});

t.test('a library that needs the bad binary too is only a suspect', async (t) => {
  const result = await flat(t, 'BAD && cc()').isolate();
  t.hasStrict(result, { conclusion: 'one-direction', exitCode: 4, suspects: ['libcc.so.1'] });
  t.same(result.culprits, []);
});

for (const [title, flagsOf] of Object.entries({
  '$ORIGIN in its RPATH': () => RPATH('$ORIGIN'),
  '$ORIGIN in its RUNPATH': () => RUNPATH('$ORIGIN'),
  'its own prefix in its RPATH': (prefix) => RPATH(prefix.path('lib')),
})) {
  t.test(`a library with ${title} does not drag in its neighbour`, async (t) => {
    const box = new Stacks(t, (prefix) => {
      prefix.library('inner');
      prefix.library('outer', { value: 'inner() * (BAD + 1)', needs: ['inner'], flags: flagsOf(prefix) });
      prefix.program('outer()', { needs: ['outer'] });
    });
    const result = await box.isolate([], withoutMounts(box));
    t.same(result.culprits, ['libinner.so.1']);
    t.ok(counted(result).some(({ swapped }) => swapped.join() === 'libouter.so.1'));
    assertProved(t, box, result);
  });
}

t.test('a library off the library path, behind a shell', async (t) => {
  const box = new Stacks(t, (prefix) => {
    prefix.library('base', { folder: 'lib/private', value: 0 });
    prefix.library('aa', { folder: 'lib/private', value: 'BAD + base()', needs: ['base'] });
    prefix.program('aa()', { needs: ['aa'], flags: RPATH('$ORIGIN/../lib/private') });
    prefix.payload([{ name: 'check', sh: 'program; exit $?' }]);
  });
  t.same((await box.isolate([], withoutMounts(box))).culprits, ['libaa.so.1']);
});

function withPlugin(t, commandOf) {
  return new Stacks(t, (prefix) => {
    prefix.library('aa');
    prefix.library('plugin');
    prefix.program('opened(argv[1])', { needs: ['aa'] });
    prefix.payload([{ name: 'check', ...commandOf(prefix) }]);
  });
}

const python = requireTool('python3', 'Install python3');
const DRIVERS = {
  'dlopen of a name that is not the soname': () => ({ command: ['../program', 'libplugin.so'] }),
  'dlopen below ROCM_PATH': () => ({ sh: '../program "$ROCM_PATH/lib/libplugin.so.1"' }),
  'a payload that sets the library path': (prefix) => ({
    command: ['../program', 'libplugin.so.1'],
    ENVIRONMENT: `LD_LIBRARY_PATH=${prefix.path('bin/../lib')}`,
  }),
  'a shell that sets the library path': () => ({ sh: 'LD_LIBRARY_PATH=../../lib ../program libplugin.so.1' }),
  'a Python driver': () => ({
    command: [python, '-c', 'import subprocess as s; exit(s.call(["../program", "libplugin.so.1"]))'],
  }),
  'Python’s ctypes': () => ({
    command: [python, '-c', 'import ctypes; exit(ctypes.CDLL("libplugin.so.1").plugin())'],
  }),
};
for (const [title, commandOf] of Object.entries(DRIVERS)) {
  t.test(title, async (t) => {
    const box = withPlugin(t, commandOf);
    const result = await box.isolate([], withoutMounts(box));
    t.same(result.culprits, ['libplugin.so.1']);
    assertProved(t, box, result);
  });
}

t.test('dlopen of a full path takes a mount, and is never guessed without', async (t) => {
  const box = withPlugin(t, (prefix) => ({ command: ['../program', prefix.path('lib/libplugin.so.1')] }));
  const before = box.snapshot();
  const refused = await box.isolate([], withoutMounts(box));
  t.hasStrict(refused, { conclusion: 'unproven', exitCode: 4 });
  t.match(refused.message, /intended libplugin.so.1.*Operation not permitted/);
  t.same(
    counted(refused).filter(({ swapped }) => swapped.length > 0),
    [],
  );

  const result = await box.isolate();
  if ((await execa('unshare', ['-Urm', 'true'], { reject: false })).failed)
    t.equal(result.conclusion, 'unproven', 'this machine forbids mounts too');
  else {
    t.same(result.culprits, ['libplugin.so.1']);
    t.equal(result.trials.at(-1).method, 'mount');
    assertProved(t, box, result);
  }
  t.same(box.snapshot(), before);
});

t.test('a preload works from a scratch folder with a space', async (t) => {
  const box = flat(t, 'dd()', () => RPATH('$ORIGIN/../lib'));
  box.write('my tmp/keep', '');
  box.env.TMPDIR = box.path('my tmp');
  t.same((await box.isolate([], withoutMounts(box))).culprits, ['libdd.so.1']);
});

t.test('a test that fails on every second run is flaky, even without --repeat', async (t) => {
  const box = flat(t, 'system("rm $BOX/flag || { touch $BOX/flag; exit 1; }")');
  box.write('flag', '');
  t.hasStrict(await box.isolate(), { conclusion: 'flaky', exitCode: 4 });
});

t.test('a preload that breaks the test by itself blames nobody', async (t) => {
  const box = flat(t, 'dd() || getenv("LD_PRELOAD")', () => RPATH('$ORIGIN/../lib'));
  const result = await box.isolate([], withoutMounts(box));
  t.equal(result.conclusion, 'unproven');
  t.ok(result.trials.some(({ flaw }) => flaw === 'the verdict changed with nothing swapped'));
});

t.test('a driver that hides its program from the loader proves nothing', async (t) => {
  const box = withPlugin(t, () => ({ sh: 'unset LD_DEBUG; ../program libplugin.so.1' }));
  t.hasStrict(await box.isolate(), { conclusion: 'unproven', exitCode: 4 });
  const bare = new Stacks(t, (prefix) => prefix.program('BAD', { flags: ['-static', '-w'] }));
  t.match((await bare.isolate()).message, 'The loader left no trace');
});

/** bin/suite/driver.sh runs `scriptOf(prefix)`. Its program is in the payload, and bin/tool loads libaa only. */
function driven(t, fails, scriptOf) {
  return new Stacks(t, (prefix) => {
    for (const name of ['aa', 'bb']) prefix.library(name);
    prefix.program('0', { needs: ['aa'] });
    renameSync(prefix.path('bin/program'), prefix.path('bin/tool'));
    if (fails !== undefined) {
      prefix.program(fails, { needs: ['aa', 'bb'], flags: RUNPATH('$ORIGIN/../../lib') });
      renameSync(prefix.path('bin/program'), prefix.path('bin/suite/program'));
    }
    prefix.write('bin/suite/driver.sh', `#!/bin/sh\n${scriptOf(prefix)}\n`, 0o755);
    prefix.payload([{ name: 'check', command: ['./driver.sh'] }]);
  });
}

t.test('a driver that loads one library and hides its program does not clear the rest', async (t) => {
  const hiding = await driven(t, 'bb()', ({ isBad }) => `tool; env -i ./program # ${isBad}`).isolate();
  t.hasStrict(hiding, { conclusion: 'unproven', exitCode: 4 });
  t.match(hiding.message, /none of the test’s own programs \(program\).*clearing LD_DEBUG/);

  const code = `import ctypes, os, subprocess as s; ctypes.CDLL("libaa.so.1")
exit(s.call(["../program", "libplugin.so.1"], env={"LD_LIBRARY_PATH": os.environ["LD_LIBRARY_PATH"]}))`;
  const outside = await withPlugin(t, () => ({ command: [python, '-c', code] })).isolate();
  t.hasStrict(outside, { conclusion: 'unproven', exitCode: 4 }, 'nor with the program outside the payload');
});

t.test('behind a driver, the verdict follows the test where that can be shown', async (t) => {
  for (const [title, fails, scriptOf] of [
    ['its program is traced', 'BAD', () => 'tool; ./program'],
    ['its script fails before the program', '0', ({ isBad }) => (isBad ? 'exit 1' : './program')],
    ['it has only a script, which differs', undefined, ({ isBad }) => `tool; exit ${Number(isBad)}`],
  ]) {
    const result = await driven(t, fails, scriptOf).isolate();
    t.match(result, { conclusion: 'test-binary', exitCode: 0, message: 'clearing LD_DEBUG' }, title);
  }
});

t.test('a driver that searches ROCM_PATH keeps the real prefix', async (t) => {
  const box = driven(t, 'bb()', () => 'find "$ROCM_PATH" -name driver.sh | grep -q . && ./program');
  const result = await box.isolate([], withoutMounts(box));
  t.same(result.culprits, ['libbb.so.1']);
  t.hasStrict(result.trials[2], { purpose: 'control', flaw: 'the verdict changed with nothing swapped' });
  assertProved(t, box, result);
});

t.test('a test that no mirror suits blames nobody', async (t) => {
  const script = 'find "${LD_LIBRARY_PATH%%:*}" -type f | grep -q . && ./program';
  const result = await driven(t, 'bb()', () => script).isolate();
  t.match(result, { conclusion: 'unproven', message: 'nothing swapped', suspects: { length: 0 } });
});

t.test('a library that was never loaded is no suspect', async (t) => {
  const script = 'readlink -f "$ROCM_PATH/lib/libaa.so.1" | grep -q "4$" && ./program';
  const result = await driven(t, 'BAD', () => script).isolate();
  t.match(result, { conclusion: 'unproven', message: 'not seen to load', suspects: { length: 0 } });
});

t.test('fixtures and DEPENDS run in every trial, with the swap', async (t) => {
  const box = new Stacks(t, (prefix) => {
    for (const name of ['aa', 'bb']) prefix.library(name);
    prefix.program('bb()', { needs: ['aa', 'bb'] });
    prefix.payload([
      { name: 'up', sh: '../program', FIXTURES_SETUP: 'f' },
      'first',
      'unrelated',
      { name: 'check', FIXTURES_REQUIRED: 'f', DEPENDS: 'first' },
      { name: 'down', FIXTURES_CLEANUP: 'f' },
    ]);
  });
  const result = await box.isolate();
  t.same(result.culprits, ['libbb.so.1']);
  const ran = box.ran();
  const times = ['up', 'first', 'down', 'unrelated'].map(
    (name) => ran.filter((other) => other === name).length,
  );
  t.same(times, [...Array(3).fill(result.trials.length), 0]);
});

t.test('one build tree that is linked against the good prefix', async (t) => {
  const box = flat(t, 'bb()', (prefix) => RPATH(prefix.path('lib')));
  const result = await box.isolate(['--ctest-dir', box.good.path('bin/suite')]);
  t.hasStrict(result.trials[1], { base: 'bad', counted: false, results: ['passed'] });
  t.same(result.culprits, ['libbb.so.1']);
  assertProved(t, box, result);
});

for (const folder of ['lib', 'lib/private']) {
  t.test(`an RPATH into ${folder} of a third install is overridden`, async (t) => {
    const needs = ['aa', 'bb', 'same'];
    const box = new Stacks(t, (prefix, box) => {
      for (const name of needs) prefix.library(name, { folder, value: name === 'same' ? 0 : 'BAD' });
      prefix.program('bb()', { needs, flags: RPATH(box.path('third rocm', folder)) });
    });
    const third = box.third(needs, { folder });
    for (const args of [[], ['--ctest-dir', box.good.path('bin/suite')]]) {
      const result = await box.isolate(args, withoutMounts(box));
      t.same(result.culprits, ['libbb.so.1']);
      t.match(result.message, `from ${third.path(folder)}, outside both prefixes`);
      t.hasStrict(result.trials[1], { base: 'bad', counted: false, results: ['passed'] });
      const files = counted(result).flatMap(({ loaded }) => Object.values(loaded));
      t.notOk(files.some((file) => file.startsWith(third.dir)));
      assertProved(t, box, result);
    }
  });
}

t.test('a full path into a third install takes a mount', async (t) => {
  const box = withPlugin(t, (prefix) => ({
    command: ['../program', prefix.path('../third rocm/lib/libplugin.so.1')],
  }));
  box.third(['plugin']);
  const result = await box.isolate();
  if ((await execa('unshare', ['-Urm', 'true'], { reject: false })).failed)
    t.equal(result.conclusion, 'unproven', 'this machine forbids mounts');
  else t.same(result.culprits, ['libplugin.so.1']);
});

t.test('a new dependency comes along, and is named', async (t) => {
  const box = new Stacks(t, (prefix) => {
    if (prefix.isBad) prefix.library('extra');
    prefix.library('aa', prefix.isBad ? { needs: ['extra'], value: 'extra()' } : {});
    prefix.library('bb');
    prefix.program('aa()', { needs: ['aa', 'bb'] });
  });
  const result = await box.isolate();
  t.same(result.culprits, ['libaa.so.1']);
  t.match(result.message, 'That includes libextra.so.1');
});

t.test('data that a library finds by its real path goes with it, and the report says so', async (t) => {
  const value = `({
    struct { const char *file; void *rest[3]; } self;
    int dladdr(void *, void *), asprintf(char **, const char *, ...);
    char *dirname(char *), *data;
    dladdr(bb, &self);
    asprintf(&data, "%s/kernels.dat", dirname(realpath(self.file, 0)));
    fgetc(fopen(data, "r")) == 'b';
  })`;
  const box = new Stacks(t, (prefix) => {
    prefix.library('bb', { value, flags: [`-Wl,--build-id=0x0${Number(prefix.isBad)}`, '-ldl'] });
    prefix.write('lib/kernels.dat', prefix.isBad ? 'bad' : 'good');
    prefix.program('bb()', { needs: ['bb'] });
  });
  const result = await box.isolate();
  t.same(result.culprits, ['libbb.so.1']);
  t.match(result.message, 'Data that a library finds by its own real path is swapped with it');
});

t.test('a library that does not fit its new neighbours is not blamed', async (t) => {
  const box = new Stacks(t, (prefix) => {
    prefix.library('bb', { value: prefix.isBad ? '1; } int newer(void) { return 0' : 0 });
    prefix.library('aa', { needs: ['bb'], value: prefix.isBad ? '({ int newer(void); newer(); })' : 0 });
    prefix.library('cc');
    prefix.program('aa() + cc()', { needs: ['aa', 'bb', 'cc'] });
  });
  t.same((await box.isolate()).culprits, ['libcc.so.1']);
});

t.test('a changed soname, or a missing library, does not put the blame on the binary', async (t) => {
  const bumped = new Stacks(t, (prefix) => {
    prefix.library('aa', { major: prefix.isBad ? 2 : 1 });
    prefix.program('aa()', { needs: ['aa'] });
  });
  const result = await bumped.isolate();
  t.equal(result.conclusion, 'unproven');
  t.match(result.message, 'libaa.so.1 (good), libaa.so.2 (bad)');

  const missing = flat(t, '0');
  rmSync(missing.bad.path('lib/libcc.so.1'));
  t.match((await missing.isolate()).message, 'cannot be swapped: libcc.so.1 (good)');
});

t.test('prefixes of different layouts', async (t) => {
  const box = new Stacks(t, (prefix) => {
    prefix.library('aa', { folder: prefix.isBad ? 'lib64' : 'lib' });
    if (!prefix.isBad) symlinkSync('lib', prefix.path('lib64'));
    prefix.program('aa()', { needs: ['aa'] });
  });
  t.same((await box.isolate()).culprits, ['libaa.so.1']);
});

t.test('a hang is a failure, and leaves nothing behind', async (t) => {
  const box = withPlugin(t, () => ({
    sh: `../program libplugin.so.1 || { setsid sleep 600 & echo $! >> "$BOX/pids"; ${ARRIVE}; wait; }`,
  }));
  const pids = () => (box.has('pids') ? box.read('pids').trim().split('\n') : []);
  const timeoutsIn = ({ trials }) =>
    trials.flatMap(({ results }) => results).filter((one) => one === 'timeout');
  const result = await withEnoughTime(
    box,
    2,
    (limit) => box.isolate(['--timeout', `${limit}`]),
    (result, arrivals) => timeoutsIn(result).length > arrivals,
  );
  t.same(result.culprits, ['libplugin.so.1']);
  t.same(result.trials[1].results, ['timeout']);
  t.same(pids().filter(isAlive), []);

  const earlier = pids().length;
  const running = box.cli(box.args);
  await waitFor(() => pids().length > earlier);
  running.kill('SIGTERM');
  t.equal((await running).exitCode, 143);
  t.same(pids().filter(isAlive), []);
  t.same(readdirSync(box.path('tmp')), []);
});
