import t from 'tap';
import { Sandbox } from '../../support/sandbox.js';

const box = new Sandbox(t);
box.payload('bin/suite', ['a', 'b', 'c', 'd', 'e', 'f']);
const matrix = (...args) => box.cli(['plan', '--format', 'github-matrix', ...args]);

t.test('--shards gives one line, as a step output must be', async (t) => {
  const { stdout } = await matrix('--shards', '2');
  t.equal(stdout, '{"include":[{"shard":"1/2","index":1,"total":2},{"shard":"2/2","index":2,"total":2}]}');
});

t.test('--target-duration gives the fewest shards that meet it', async (t) => {
  const timings = box.write('timings.json', JSON.stringify({ version: 1, seconds: { suite: { a: 600 } } }));
  const { stdout } = await matrix('--timings', timings, '--target-duration', '20m');
  t.same(
    JSON.parse(stdout).include.map(({ shard }) => shard),
    ['1/3', '2/3', '3/3'],
  );
});

t.test('there is no matrix that GitHub would refuse, or that proves nothing', async (t) => {
  t.match(await matrix('--shards', '257'), { exitCode: 2, stdout: /^$/, stderr: /at most 256/ });
  t.match(await matrix('--shards', '2', '-R', 'absent'), { exitCode: 4, stdout: /^$/ });
});

t.test('--json is refused beside a format that is not JSON', async (t) => {
  t.match(await box.cli(['plan', '--shards', '2', '--json', '--format', 'text']), {
    exitCode: 2,
    stderr: '--json contradicts --format text',
  });
  t.equal((await matrix('--shards', '2', '--json')).stdout, (await matrix('--shards', '2')).stdout);
});
