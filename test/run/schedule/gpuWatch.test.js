import t from 'tap';
import { readEvents, readJson, readOutcomes } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

/** Keeps the sound GPUs from taking all the tests before GPU 1 has failed enough of them to be suspected. */
const AWAIT_FAILURES = 'until [ "$(grep -cx 1 "$BOX/gpus")" -ge 3 ]; do sleep 0.05; done';

function machine(t, gpus, others = [], onSoundGpu = AWAIT_FAILURES) {
  const box = new Sandbox(t);
  box.gpus(gpus);
  const sh = `echo "$ROCR_VISIBLE_DEVICES" >> "$BOX/gpus"; [ "$ROCR_VISIBLE_DEVICES" != 1 ] && ${onSoundGpu}`;
  box.payload('bin/p', [...Array.from({ length: 40 }, (_, n) => ({ name: `t${n}`, sh })), ...others]);
  return box;
}

t.test('a GPU that fails everything is retired, and multi-GPU tests go without it', async (t) => {
  const box = machine(t, Array(3).fill(90402), [
    { name: 'two', RESOURCE_GROUPS: '2,gpus:1', sh: '[ "$ROCR_VISIBLE_DEVICES" = 0,2 ]' },
  ]);
  const { exitCode, out, stdout } = await box.run(['--gpus', 'all']);
  t.equal(exitCode, 0);
  t.same(new Set(Object.values(readOutcomes(out))), new Set(['passed']));
  t.equal(readEvents(out, 'test-started').filter(({ gpus, check }) => `${gpus}` === '1' && !check).length, 3);
  t.match(readJson(out, 'summary.json').suites[0].shards[0].retiredGpus, [{ index: 1 }]);
  t.match(stdout, /GPU 1.* retired|retired.*GPU 1/i);
  t.equal((await box.run(['merge', out, '--strict'])).exitCode, 1);
});

t.test('a test that needs the retired GPU is reported as unable to run', async (t) => {
  const box = machine(t, Array(2).fill(90402), [{ name: 'two', RESOURCE_GROUPS: '2,gpus:1' }]);
  t.match(await box.run(['--gpus', 'all', '--retries', '1']), {
    exitCode: 4,
    stdout: /two could not run: it needs 2 GPUs, and the retirement has left 1/,
  });
});

t.test('--gpus all gives no lane to a GPU of another architecture', async (t) => {
  const box = machine(t, [110000, 100306, 110000], [], 'true');
  t.match(await box.run(['--gpus', 'all']), { exitCode: 0, stderr: /no lane on GPU 1 \(gfx1036\)/ });
  t.same(new Set(box.read('gpus').trim().split('\n')), new Set(['0', '2']));
});
