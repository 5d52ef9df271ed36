import t from 'tap';
import { PATIENCE_SECONDS, isAlive, readEvents, readOutcomes, waitFor } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { AWAIT_LOG } from '../support/timeLimits.js';

const SEE =
  'echo "$0 ${ROCR_VISIBLE_DEVICES-}|${HIP_VISIBLE_DEVICES-}|${CUDA_VISIBLE_DEVICES-}|${GPU_DEVICE_ORDINAL-}" >> "$BOX/seen"';
const seen = (box) => box.read('seen').trim().split('\n').sort();
/** Passes only if this many tests get here at the same time. */
const meet = (n) =>
  `mkdir -p "$BOX/met"; touch "$BOX/met/$0"; until [ $(ls "$BOX/met" | wc -l) -ge ${n} ]; do sleep 0.05; done`;
/** Fails if another test holds the same token. */
const hold = (token) => `mkdir "$BOX/${token}" || exit 1; sleep 0.1; rmdir "$BOX/${token}"`;

function machine(t, gpus) {
  const box = new Sandbox(t);
  box.gpus(Array(gpus).fill(90402));
  return box;
}

t.test("lanes run side by side, each pinned to one of the job's own GPUs", async (t) => {
  const box = machine(t, 8);
  box.payload(
    'bin/p',
    ['a', 'b'].map((name) => ({ name, sh: `${SEE}; ${meet(2)}` })),
  );
  const env = { ROCR_VISIBLE_DEVICES: '4,5,6', HIP_VISIBLE_DEVICES: '2,1', GPU_DEVICE_ORDINAL: '3' };
  const { exitCode, out } = await box.run(['--gpus', 'all', '--timeout', `${PATIENCE_SECONDS}`], { env });
  t.equal(exitCode, 0);
  t.same(seen(box), ['a 6|||', 'b 5|||']);
  t.same(Object.fromEntries(readEvents(out, 'test-started').map(({ name, gpus }) => [name, gpus])), {
    a: [6],
    b: [5],
  });
  t.match(await box.run(['--gpus', '3'], { env }), { exitCode: 3, stderr: /--gpus 3: this job has 2 GPUs/ });
});

t.test('tests that share a lock or a fixture never overlap', async (t) => {
  const box = machine(t, 4);
  const some = (prefix, fields) => [1, 2, 3].map((n) => ({ name: `${prefix}${n}`, ...fields }));
  box.payload('bin/p', [
    ...some('port', { sh: hold('port'), RESOURCE_LOCK: 'port' }),
    ...some('db', { sh: hold('db'), FIXTURES_REQUIRED: 'db' }),
    ...some('both', { sh: `${hold('port')}; ${hold('db')}`, RESOURCE_LOCK: 'port', FIXTURES_REQUIRED: 'db' }),
    { name: 'up', sh: hold('db'), FIXTURES_SETUP: 'db' },
  ]);
  box.payload('bin/q', some('other', { sh: hold('port'), RESOURCE_LOCK: 'port' }));
  t.match(await box.run(['--gpus', '4']), { exitCode: 0, stdout: /13 tests: 13 passed/ });
});

t.test('serial and multi-GPU tests run alone with the whole allocation', async (t) => {
  const box = machine(t, 4);
  const alone = `${SEE}; ${hold('alone')}; [ -z "$(ls "$BOX/busy")" ]`;
  const busy = 'touch "$BOX/busy/$0"; sleep 0.2; rm "$BOX/busy/$0"; [ ! -e "$BOX/alone" ]';
  box.write('busy/.keep', '');
  box.payload('share/hip/catch_tests', [
    ...['a', 'b', 'c'].map((name) => ({ name, sh: busy })),
    { name: 'serial', sh: alone, RUN_SERIAL: 'ON' },
    { name: 'groups', sh: alone, RESOURCE_GROUPS: '2,gpus:1' },
    { name: 'labelled', sh: alone, LABELS: 'multigpu' },
  ]);
  box.payload('share/rocprofiler-systems/tests', [{ name: 'component', sh: alone }]);
  t.equal((await box.run(['--gpus', '2'], { env: { ROCR_VISIBLE_DEVICES: '1,2,3' } })).exitCode, 0);
  t.same(
    seen(box),
    ['component', 'groups', 'labelled', 'serial'].map((name) => `${name} 1,2,3|||`),
  );
});

t.test('the longest tests start first', async (t) => {
  const box = machine(t, 2);
  box.payload(
    'bin/p',
    ['a', 'b', 'y', 'z'].map((name) => ({ name, sh: meet(2) })),
  );
  box.write('timings.json', JSON.stringify({ version: 1, seconds: { p: { a: 1, b: 1, y: 500, z: 900 } } }));
  await box.run(['--gpus', '2', '--timings', 'timings.json']);
  t.same(box.ran().slice(0, 2).sort(), ['y', 'z']);
});

t.test('each lane generates its own resource spec', async (t) => {
  const box = machine(t, 2);
  box.payload(
    'bin/p',
    ['a', 'b'].map((name) => ({
      name,
      RESOURCE_GROUPS: 'gpus:1',
      sh: '[ "$CTEST_RESOURCE_GROUP_0_GPUS" = "id:$ROCR_VISIBLE_DEVICES,slots:1" ]',
    })),
  );
  const spec = '{"version":{"major":1,"minor":0},"local":[{"gpus":[{"id":"%s"}]}]}';
  box.script('rocm/bin/p/generate_resource_spec', `printf '${spec}' "$ROCR_VISIBLE_DEVICES" > "$1"`);
  t.equal((await box.run(['--gpus', '2'])).exitCode, 0);
});

t.test('retries, a stop and clean-up work on lanes', async (t) => {
  const box = machine(t, 4);
  const hang = `${AWAIT_LOG}; setsid sleep 600 & echo $! >> "$BOX/pids"; sleep 600`;
  box.payload('bin/p', [
    { name: 'flaky', sh: '[ -e "$BOX/tried" ] || { touch "$BOX/tried"; exit 1; }' },
    ...['hang1', 'hang2'].map((name) => ({ name, sh: hang })),
  ]);
  const out = box.path('out');
  const child = box.cli(['--gpus', 'all', '--retries', '1', '--output-dir', out]);
  const count = (file, words) => (box.has(file) ? box.read(file).split(words).length - 1 : 0);
  // After its retry, the flaky test runs again to check the GPU on which it failed.
  await waitFor(() => count('pids', '\n') === 2 && count('out/events.jsonl', '"test-finished"') >= 2);
  child.kill('SIGTERM');
  t.equal((await child).exitCode, 143);
  t.same(readOutcomes(out), { flaky: 'flaky', hang1: 'interrupted', hang2: 'interrupted' });
  t.same(box.read('pids').trim().split('\n').map(isAlive), [false, false]);
});

t.test('multi-GPU tests run alone under --parallel too', async (t) => {
  const box = machine(t, 2);
  box.payload('share/hip/catch_tests', [
    ...['a', 'b'].map((name) => ({ name, sh: hold('all'), LABELS: 'multigpu' })),
    { name: 'groups', sh: hold('all'), RESOURCE_GROUPS: '2,gpus:1' },
  ]);
  t.equal((await box.run(['--parallel', '3'])).exitCode, 0);
});

t.test('a test that picks its own GPUs is not pinned', async (t) => {
  const box = machine(t, 2);
  const settings = {
    rocr: 'ROCR_VISIBLE_DEVICES=0',
    second: 'HIP_VISIBLE_DEVICES=1',
    first: 'HIP_VISIBLE_DEVICES=0',
  };
  box.payload(
    'bin/p',
    Object.entries(settings).map(([name, ENVIRONMENT]) => ({ name, ENVIRONMENT })),
  );
  const started = readEvents((await box.run(['--gpus', '2'])).out, 'test-started');
  t.same(Object.fromEntries(started.map(({ name, gpus }) => [name, gpus.length])), {
    first: 1,
    rocr: 2,
    second: 2,
  });
});

t.test('a chain of locked tests starts first, and neighbours by name are scattered', async (t) => {
  const box = machine(t, 2);
  const free = Array.from({ length: 48 }, (_, n) => `free_${10 + n}`);
  const locked = ['x', 'y', 'z'].map((name) => ({ name, RESOURCE_LOCK: ['shared', name] }));
  box.payload('bin/p', [...free, ...locked]);
  const started = readEvents((await box.run(['--gpus', '2'])).out, 'test-started');
  const batchesOf = (names) =>
    new Set(started.filter(({ name }) => names.includes(name)).map(({ batch }) => batch));
  t.same([...batchesOf(['x', 'y', 'z'])], [1]);
  t.ok(batchesOf(free.slice(0, 4)).size > 1);
});

t.test("a file that another lane writes is not this test's output", async (t) => {
  const box = machine(t, 2);
  box.payload('bin/p', [
    { name: 'writes', sh: 'sleep 0.3; touch "$BOX/out.json"' },
    { name: 'idles', sh: 'sleep 1' },
  ]);
  box.write('profiles/p.yaml', `outputs: [{names: [writes, idles], files: ["${box.path('out.json')}"]}]`);
  const { out } = await box.run(['--gpus', '2', '--profiles', 'profiles']);
  t.same(readOutcomes(out), { idles: 'failed', writes: 'passed' });
});
