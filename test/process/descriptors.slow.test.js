import { execa } from 'execa';
import t from 'tap';
import { PATIENCE_SECONDS, cleanEnv, command, readJson } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const box = new Sandbox(t);
box.gpus(Array(40).fill(90402));
// Each waits until so many have started, or the run is stopped.
const sh = 'touch "$BOX/up/$0"; until [ "$(ls "$BOX/up" | wc -l)" -ge "$TOGETHER" ]; do sleep 0.3; done';
box.payload(
  'bin/suite',
  Array.from({ length: 60 }, (_, index) => ({ name: `t${index}`, sh })),
);

function withLimit(limit, together, args) {
  const script = `rm -rf up; mkdir up; ulimit -n ${limit}; exec "$@"`;
  return execa('bash', ['-c', script, 'bash', ...command, '--timeout', `${PATIENCE_SECONDS}`, ...args], {
    cwd: box.dir,
    env: { ...cleanEnv, ...box.env, TOGETHER: `${together}` },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
  });
}

t.test('with many lanes, stderr holds only our diagnostics', async (t) => {
  const { exitCode, stderr } = await withLimit(1024, 16, ['--gpus', '16', '--log-format', 'json']);
  t.equal(exitCode, 0);
  t.same(
    stderr.split('\n').filter((line) => !line.startsWith('{')),
    [],
  );
});

for (const [limit, ...args] of [[20], [40], [90, '--gpus', 'all'], [70, '--parallel', '60']]) {
  t.test(`${limit} descriptors are a set-up error ${args.join(' ')}`, async (t) => {
    const { exitCode, stderr } = await withLimit(limit, 60, ['-o', `out-${limit}`, ...args]);
    t.equal(exitCode, 3);
    t.match(stderr, /error: the limit .*on open files is too low. Raise it \(ulimit -n/);
    t.notMatch(stderr, /^ +at /m);
    if (args.length > 0) t.match(readJson(box.path(`out-${limit}/summary.json`)), { exitCode: 3 });
  });
}
