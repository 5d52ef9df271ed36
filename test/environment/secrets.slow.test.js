// No inherited value that could be a secret reaches the console or the output folder.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv } from '../support/cli.js';
import { record, writeAll } from '../support/records.js';
import { Sandbox } from '../support/sandbox.js';
import { profile, testsOf } from '../support/sources.js';

const SECRETS = {
  PYTEST_ADDOPTS: '--api-token=hunter2',
  DATABASE_URL: 'db://me:hunter2@db',
  MAKEFLAGS: 'PASS=hunter2',
  NCCL_AUTH: 'hunter2',
  VAULT: 'hunter2',
};

function leaks({ out, stdout, stderr }) {
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  const texts = files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')]);
  return [...texts, ['console', stdout + stderr]].flatMap(([name, text]) =>
    /hunter\d/.test(text) ? name : [],
  );
}

t.test('a secret is named, never shown, and a rerun mends only with the same one', async (t) => {
  const box = new Sandbox(t);
  box.write('rocm/share/p/test_categories.yaml', 'test_categories:\n  full:\n    test_paths: [test_a.py]\n');
  box.write('rocm/share/p/conftest.py', 'def pytest_addoption(parser): parser.addoption("--api-token")\n');
  box.write('rocm/share/p/test_a.py', 'import os\ndef test_a(): assert os.getenv("MENDED")\n');
  const environment = [
    { when: { unset: 'DATABASE_URL' }, set: { OFFLINE: 1 } },
    { setOutput: { FETCHED: ['printenv', 'VAULT'] } },
    { set: { LOGIN: 'me:{env:FETCHED}' } },
  ];
  const args = profile(box, 'p', { payload: 'share/p', pytest: {}, environment });
  const options = ['--python', '/usr/bin/python3', '--test-type', 'full', '--verbose'];
  const first = await box.run([...args, ...options], { env: SECRETS });
  t.match(first, { exitCode: 1, stderr: /PYTEST_ADDOPTS is inherited/ });
  t.same(leaks(first), []);

  const paste = (env) =>
    execa('sh', ['-c', testsOf(first)[0].reproduce], {
      ...{ cwd: box.dir, env: { ...cleanEnv, ...box.env, ...env }, extendEnv: false, reject: false },
    });
  t.match(await paste({}), { stdout: /^$/, stderr: /DATABASE_URL/ });
  t.equal((await paste({ ...SECRETS, MENDED: '1' })).exitCode, 0);

  for (const [change, exitCode, words] of [
    [{ PYTEST_ADDOPTS: undefined }, 1, /set PYTEST_ADDOPTS as it was in the first run/],
    [{ DATABASE_URL: 'db://me:hunter3@db' }, 1, /mend nothing.* DATABASE_URL/],
    [{}, 0, /PYTEST_ADDOPTS was inherited/],
  ]) {
    const rerun = await box.run(['--rerun', first.out], { env: { ...SECRETS, ...change, MENDED: '1' } });
    const merged = await box.run(['merge', first.out, rerun.out]);
    t.match(rerun.stderr + rerun.stdout, words);
    t.same([rerun.exitCode, merged.exitCode, leaks(rerun), leaks(merged)], [0, exitCode, [], []]);
  }
});

t.test('a value that an older record holds is not passed on to its reports', async (t) => {
  const old = record({ variables: { PYTEST_ADDOPTS: SECRETS.PYTEST_ADDOPTS } }).run({ status: 'failed' });
  const merged = await new Sandbox(t).run(['merge', writeAll(t, old)]);
  t.same([merged.exitCode, leaks(merged)], [1, []]);
});
