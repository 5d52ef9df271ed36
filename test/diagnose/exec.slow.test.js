// exec, with real gdb under a pseudo-terminal.
import { execa } from 'execa';
import t from 'tap';
import { shellCommand } from '../../dist/text/shell.js';
import { cleanEnv, command, waitFor } from '../support/cli.js';
import { behindDriver, buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const binary = await buildCases();
const FIXTURES = [
  {
    name: 'up',
    sh: 'test -z "$BROKEN" || { echo no server; exit 1; }; sleep 600 >/dev/null 2>&1 & echo $! > "$BOX/server"',
    FIXTURES_SETUP: 'f',
  },
  { name: 'down', FIXTURES_CLEANUP: 'f' },
];

function sandbox(t, ...tests) {
  const box = new Sandbox(t);
  const payload = box.payload('bin/suite', [
    ...FIXTURES,
    ...tests.map((test) => ({ FIXTURES_REQUIRED: 'f', ...test })),
  ]);
  return { box, payload };
}

t.test('the test has its folder, variables, fixtures and our input, and no limit', async (t) => {
  const { box, payload } = sandbox(
    t,
    {
      name: 'a',
      sh: 'sleep 0.5; kill -0 $(cat "$BOX/server") && echo "$PWD $OWN $LD_LIBRARY_PATH $(cat)"; exit 42',
      ENVIRONMENT: 'OWN=a=b',
      TIMEOUT: 0.1,
    },
    { name: 'crashes', sh: 'kill -SEGV $$' },
    { name: 'waits', sh: 'echo > "$BOX/waiting"; exec sleep 600' },
  );
  t.match(await box.cli(['exec', '--test', 'a'], { input: 'typed', stdin: 'pipe' }), {
    exitCode: 42,
    stdout: new RegExp(`^${payload} a=b ${box.prefix}/lib\\S* typed$`),
  });
  t.same(box.ran(), ['up', 'a', 'down']);
  t.equal(
    (await box.cli(['exec', 'suite', '--test', 'crashes', '--shard', '1/1', '--timeout', '9'])).exitCode,
    139,
  );
  box.ran();

  const waiting = box.cli(['exec', '--test', 'waits']);
  await waitFor(() => box.has('waiting'));
  waiting.kill('SIGTERM');
  t.equal((await waiting).exitCode, 143);
  t.same(box.ran(), ['up', 'waits', 'down']);

  t.match(await box.cli(['exec', '--test', 'a'], { env: { BROKEN: '1' } }), {
    exitCode: 3,
    stderr: /no server[^]*a did not run: its fixture failed/,
  });
  t.same(box.ran(), ['up', 'down']);
});

t.test('a mistake is refused before any fixture runs', async (t) => {
  const { box } = sandbox(t, { name: 'twin' }, { name: 'twin', sh: 'exit 7' }, { name: 'a' });
  t.match(await box.cli(['exec']), { exitCode: 2, stderr: '--test NAME' });
  t.match(await box.cli(['exec', '--test', 'b']), { exitCode: 4, stderr: 'no test is named "b"' });
  t.match(await box.cli(['exec', '--test', 'twin']), { exitCode: 2, stderr: '--occurrence' });
  t.match(await box.cli(['exec', '--test', 'a', '--', 'no-gdb']), { exitCode: 2, stderr: 'no-gdb' });
  t.match(await box.cli(['exec', '--test', 'a', '--shard', '1/2']), { exitCode: 2, stderr: 'no shard' });
  t.same(box.ran(), []);
  const exitOf = async (number) =>
    (await box.cli(['exec', '--test', 'twin', '--occurrence', number])).exitCode;
  t.same([await exitOf('1'), await exitOf('2')].sort(), [0, 7]);
});

t.test('a case behind a driver is chosen by its position', async (t) => {
  const { box } = sandbox(t, { name: 'driven', command: behindDriver(binary) });
  box.write('profiles/suite.yaml', 'framework: googletest\n');
  const args = ['--profiles', 'profiles', '--test', 'driven', '--case', 'S1.c12', '--case-position', '12'];
  t.equal((await box.cli(['exec', ...args])).exitCode, 0);
  t.same(box.ran(), ['up', 'S1.c12', 'down']);
});

t.test('under gdb, Ctrl-C stops the case and not us', async (t) => {
  const { box } = sandbox(t, { name: 'cases', command: [binary], ENVIRONMENT: 'ACT=3:hang' });
  const gdb = [requireTool('gdb', 'Install gdb'), '-q', '-nx', '-ex', 'set pagination off', '--args'];
  const line = shellCommand([...command, 'exec', '--test', 'cases', '--case', 'S0.c3', '--', ...gdb]);
  const terminal = execa(requireTool('script', 'Install util-linux'), ['-qec', `exec ${line}`, '/dev/null'], {
    env: { ...cleanEnv, ...box.env, TERM: 'dumb' },
    extendEnv: false,
    reject: false,
  });
  t.teardown(() => terminal.kill());
  let screen = '';
  terminal.stdout.on('data', (bytes) => (screen += bytes));
  const type = async (keys, answer) => {
    screen = '';
    terminal.stdin.write(keys);
    await waitFor(() => answer.test(screen), String(answer));
  };
  await waitFor(() => screen.includes('(gdb)'));
  // At the prompt, the terminal signals us too.
  await type('\x03', /Quit[^]*\(gdb\)/);
  await type('run\n', /RUN +\] S0.c3/);
  await waitFor(() => box.read('ran').includes('S0.c3'));
  await type('\x03', /SIGINT[^]*\(gdb\)/);
  await type('backtrace\n', /Case::TestBody[^]*\(gdb\)/);
  await type('set confirm off\n', /\(gdb\)/);
  terminal.stdin.write('quit 5\n');
  t.equal((await terminal).exitCode, 5);
  t.same(box.ran(), ['up', 'S0.c3', 'down']);
});
