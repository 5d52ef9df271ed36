import { split } from 'shlex';
import t from 'tap';
import { submitSpec } from '../../dist/cli/specs/cluster.js';
import { runSpec } from '../../dist/cli/specs/core.js';
import { LoginNode } from '../support/fakeSlurm.js';

const optionsOf = ({ flags }) => Object.assign({}, ...Object.values(flags));

/** The arguments of `run` in the script of a task, without those that the script works out itself. */
async function forwarded(box, args) {
  const { exitCode, stderr } = await box.submit(['--shards', '2', '--no-check', ...args]);
  if (exitCode !== 0) throw new Error(stderr);
  return split(/ run (.*) \\\n/.exec(box.read('out/slurm/task.sh'))[1]);
}

const FILES = {
  timings: ['timings.json', '{"version":1,"seconds":{}}'],
  'exclude-from': ['exclude-from.txt', 'a\n'],
  'exclude-regex-from': ['exclude-regex-from.txt', '^b$\n'],
  'known-failures': ['known-failures.yaml', 'version: 1\nfailures:\n  - { test: c, reason: wrong sum }\n'],
};

// Some flags exclude each other.
for (const without of [['retries'], ['repeat', 'until-failure']]) {
  t.test(`submit passes on every flag of run, apart from ${without.join(' and ')}`, async (t) => {
    const box = new LoginNode(t);
    box.write('profiles/suite.yaml', 'version: 1\n');
    const values = { 'gpu-arch': 'gfx942', 'test-type': 'quick' };
    const paths = ['rocm-path', 'ctest-dir', 'build-dir', 'profiles'];
    const given = [];
    const wanted = [];
    for (const [name, option] of Object.entries(optionsOf(runSpec))) {
      t.ok(name in optionsOf(submitSpec), name);
      if (['shard', 'shards', 'output-dir', 'rerun', 'deadline', 'config', ...without].includes(name))
        continue;
      let [value, inTask] = Array(2).fill(values[name] ?? '3');
      if (paths.includes(name)) [value, inTask] = [name, box.path(name)];
      if (name in FILES) [value, inTask] = [box.write(...FILES[name]), box.path('out/slurm', FILES[name][0])];
      const flag = `--${option.onByDefault ? 'no-' : ''}${name}`;
      given.push(...(option.type === 'boolean' ? [flag] : [flag, value]));
      wanted.push(option.type === 'boolean' ? ` ${flag} ` : ` ${flag} ${inTask} `);
    }
    const line = ` ${(await forwarded(box, given)).join(' ')} `;
    for (const words of wanted) t.match(line, words);
    for (const [name, text] of Object.values(FILES)) t.equal(box.read(`out/slurm/${name}`), text);
  });
}

t.test('the settings of a file go as flags, since a node may not have the file', async (t) => {
  const box = new LoginNode(t);
  const config = box.write('box.yaml', 'retries: 2\n');
  const line = (await forwarded(box, ['--config', config])).join(' ');
  t.match(line, '--retries 2');
  t.notMatch(line, 'box.yaml');
});

t.test('components come first, paths become absolute, and a Python stays a name', async (t) => {
  const box = new LoginNode(t);
  const args = ['--ctest-dir', 'build', '--test=-x', 'rocblas', '--python', 'sh', '--python', 'venv/bin/py'];
  t.same(await forwarded(box, [...args, '--log-format', 'json', '--', '--gpus=1']), [
    ...['rocblas', '--ctest-dir', box.path('build'), '--python', 'sh', '--python', box.path('venv/bin/py')],
    ...['--test=-x', '--rocm-path', box.prefix, '--log-format', 'json'],
  ]);
});

t.test('the merge job gets abbreviated flags too, and no GPU from a variable', async (t) => {
  const box = new LoginNode(t);
  box.fake({ sbatch: 'echo "${SBATCH_TRES_PER_TASK-none}" >> "$BOX/asked"; grep -c "" "$BOX/asked"' });
  const flags = ['--part=gpu', '--acco', 'ci', '--time-min=5', '--export-file', 'env'];
  await box.submit(['--shards', '2', '--', ...flags], { env: { SBATCH_TRES_PER_TASK: 'gres/gpu=1' } });
  t.same(box.calls('sbatch')[1].slice(4, -2), ['--part=gpu', '--acco', 'ci']);
  t.equal(box.read('asked'), 'gres/gpu=1\nnone\n');
});
