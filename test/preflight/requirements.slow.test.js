// Requirement files and --python, with real virtual environments. Nothing is downloaded.
import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { readEvents } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const python = requireTool('python3', 'Install python3 and python3-venv');
const PAYLOAD = 'libexec/rocprofiler-compute';

const box = new Sandbox(t);
box.gpus([90402]);

/** Returns its site-packages, below the sandbox. */
async function makeEnvironment(name, ...flags) {
  await execa(python, ['-m', 'venv', ...flags, box.path(name)]);
  return join(name, 'lib', readdirSync(box.path(name, 'lib'))[0], 'site-packages');
}

function install(site, name, version, metadata = '') {
  box.write(
    `${site}/${name}-${version}.dist-info/METADATA`,
    `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${metadata}`,
  );
  box.write(`${site}/${name}.py`, '');
}

function demand(lines, tests = [{ name: 'imports', command: ['python3', '-B', '-c', 'import alpha'] }]) {
  box.payload(PAYLOAD, tests);
  box.write(`rocm/${PAYLOAD}/requirements.txt`, lines.join('\n'));
}

// One has only pip's copy of packaging, and the other has none.
const site = await makeEnvironment('my venv');
install(await makeEnvironment('bare', '--without-pip'), 'alpha', '1.0');
install(site, 'alpha', '1.10.0', 'Provides-Extra: plot\nRequires-Dist: gamma>=2; extra == "plot"\n');
install(site, 'beta_two', '2.0rc1');
const VENV = ['--python', 'my venv/bin/python'];

t.test('met requirements let the tests run inside the virtual environment', async (t) => {
  demand([
    'alpha>=1.9,<2',
    'ALPHA~=1.10',
    'alpha==1.10',
    'Beta.Two>=1',
    'absent; sys_platform == "win32"',
    '-c limits.txt',
  ]);
  box.write(`rocm/${PAYLOAD}/limits.txt`, 'absent<1\n');
  t.match(await box.run(VENV), { exitCode: 0, stderr: /^(?![^]*cannot judge)/ });
  t.equal((await box.run(['--python', 'my venv'])).exitCode, 0, 'its folder will do');
  const { findings, facts } = await box.json(['doctor', ...VENV]);
  t.same(findings, []);
  t.match(facts.find(({ check }) => check === 'requirements').text, 'meets 4 requirements');
});

t.test('every unmet requirement is named, with what is installed', async (t) => {
  demand(['alpha==1.9', 'absent; os_name == "posix"', 'alpha[plot]', 'beta-two']);
  const { exitCode, out } = await box.run(VENV);
  t.equal(exitCode, 3);
  const [{ message }] = readEvents(out, 'run-stopped');
  t.match(message, 'does not meet 3 requirements');
  t.match(message, 'requirements.txt:1: alpha==1.9: alpha 1.10.0 is installed');
  t.match(message, 'absent is not installed');
  t.match(message, 'the extra plot needs gamma>=2, and gamma is not installed');
  t.match(await box.json(['doctor', ...VENV]), {
    errors: 1,
    findings: [{ check: 'requirements', remedy: /-m pip install -r / }],
  });
  t.equal((await box.run([...VENV, '--no-preflight'])).exitCode, 0);
});

t.test('another version of a pinned test tool is a warning, and a missing one an error', async (t) => {
  install(site, 'pytest_gadget', '2.0');
  const outcome = async (own, tools) => {
    demand(own);
    box.write(`rocm/${PAYLOAD}/requirements-test.txt`, tools.join('\n'));
    const result = await box.run(VENV);
    box.write(`rocm/${PAYLOAD}/requirements-test.txt`, '');
    return result;
  };
  t.match(await outcome(['pytest-gadget==1.0'], ['alpha==1.9']), {
    exitCode: 0,
    stderr: /warning: .*another version of 2 pinned test tools:\n.*pytest-gadget 2.0 is installed/,
  });
  for (const [own, tools] of [
    [[], ['pytest-absent==1.0']],
    [[], ['pytest-gadget>=3']],
    [[], ['alpha[plot]==1.9']],
    [['alpha==1.9'], ['-r requirements.txt']],
  ])
    t.match(await outcome(own, tools), { exitCode: 3, stderr: /does not meet 1 requirement/ }, tools[0]);
});

t.test('what cannot be judged is said, and does not fail', async (t) => {
  demand(['alpha==9']);
  t.match(await box.run(['--python', 'bare']), {
    exitCode: 0,
    stderr: /warning: .*packaging is not available/,
  });
  t.match(await box.json(['doctor', '--python', 'bare']), {
    errors: 0,
    findings: [{ cause: /packaging is not available/ }],
  });
  demand(['alpha', 'alpha = = 2', './wheels/x.whl']);
  t.match(await box.run(VENV), { exitCode: 0, stderr: /cannot judge 2 lines:\n.*txt:2: .*\n.*txt:3: / });
});

t.test('doctor judges the interpreter and module path that each test gets, and caches nothing', async (t) => {
  install('rocm/lib/python', 'delta', '1.0');
  box.write('rocm/lib/python/sitecustomize.py', '');
  const ENVIRONMENT = `PYTHONPATH=${box.path('rocm/lib/python')}`;
  box.write(`rocm/${PAYLOAD}/script`, '#!/usr/bin/env python3\n', 0o755);
  demand(
    ['delta'],
    [
      { name: 'with path', command: ['python3', '-c', ''], ENVIRONMENT },
      { name: 'without', command: ['./script'] },
      { name: 'own', command: [box.path('bare/bin/python'), '-c', ''] },
    ],
  );
  const before = readdirSync(box.prefix, { recursive: true });
  const { findings } = await box.json(['doctor', ...VENV]);
  t.same(findings.map(({ severity, check, tests }) => `${tests} ${severity} ${check}`).sort(), [
    'own warning python',
    'own warning requirements',
    'without error requirements',
  ]);
  t.same(readdirSync(box.prefix, { recursive: true }), before);
});

t.test('doctor reports what run refuses, though the tests bring their own packages', async (t) => {
  install('rocm/lib/private', 'epsilon', '1.0');
  const PYTHONPATH = box.path('rocm/lib/private');
  const command = ['python3', '-B', '-c', 'import epsilon'];
  demand(['epsilon'], [{ name: 'own path', command, ENVIRONMENT: `PYTHONPATH=${PYTHONPATH}` }]);
  t.equal((await box.run(VENV)).exitCode, 3);
  t.match(await box.json(['doctor', ...VENV]), {
    errors: 1,
    findings: [
      { cause: /^run will refuse[^]*epsilon is not installed/, remedy: /PYTHONPATH.*--no-preflight/ },
    ],
  });
  t.equal((await box.run([...VENV, '--no-preflight'])).exitCode, 0);
  t.equal((await box.run(VENV, { env: { PYTHONPATH } })).exitCode, 0);
  t.same((await box.json(['doctor', ...VENV], { env: { PYTHONPATH } })).findings, []);
});

t.test('run tells an interpreter outside the virtual environment from another name for it', async (t) => {
  demand(
    ['alpha'],
    [
      { name: 'base', command: [python, '-B', '-c', 'import alpha'] },
      { name: 'alias', command: ['python', '-B', '-c', 'import alpha'] },
    ],
  );
  const { exitCode, stderr } = await box.run(VENV);
  t.equal(exitCode, 1);
  t.match(stderr, `--python does not reach ${python}, the interpreter of 1 test (base)`);
  t.notMatch(stderr, '(alias)');
});

t.test('a virtual environment with no python3 of its own stays intact', async (t) => {
  const { stdout: base } = await execa(python, [
    '-c',
    'import os, sys; print(os.path.realpath(sys.executable))',
  ]);
  const odd = box.path('my venv/bin/odd');
  symlinkSync(base, odd);
  rmSync(join(dirname(odd), 'python3'));
  demand(['alpha']);
  t.match(await box.run(['--python', odd]), { exitCode: 0, stderr: /^(?![^]*cannot judge)/ });
});
