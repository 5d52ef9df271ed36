// Presses Tab in real shells, on a pseudo-terminal.
import { symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { bin, cleanEnv, waitFor } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const python = requireTool('python3', 'Install python3');
const ODD = 'odd $(touch hit)';

/** What is typed, and the words on the line after Tab. */
const LINES = [
  ['sub', ['submit']],
  ['rocbl', ['rocblas']],
  ['list homeg', ['list', 'homegrown']],
  ['list odd', ['list', ODD]],
  ['--rocm-path other else', ['--rocm-path', 'other', 'elsewhere']],
  ['--rocm-path absent rocbl', ['--rocm-path', 'absent', 'rocblas']],
  ['--profiles ~/mine priv', ['--profiles', 'HOME/mine', 'private']],
  ['--test-type comp', ['--test-type', 'comprehensive']],
  ['plan --test-type=qu', ['plan', '--test-type=quick']],
  ['--profiles=mine --test-type nigh', ['--profiles=mine', '--test-type', 'nightly']],
  ['plan --targ', ['plan', '--target-duration']],
  ['merge --targ', ['merge', '--targ']],
  ['--no-pre', ['--no-preflight']],
  ['plan --format gi', ['plan', '--format', 'github-matrix']],
  ['--timings times', ['--timings', 'times.json']],
  ['--timings=times', ['--timings=times.json']],
  ['--retries times', ['--retries', 'times']],
  ['merge times', ['merge', 'times']],
  ['completion z', ['completion', 'zsh']],
];

const SHELLS = {
  bash: { args: ['--norc'], setUp: 'source <(rocm-ctest completion bash)' },
  zsh: { args: ['-f'], setUp: 'autoload compinit; compinit -uD; source <(rocm-ctest completion zsh)' },
  'zsh, from fpath': {
    args: ['-f'],
    setUp: 'rocm-ctest completion zsh > mine/_rocm-ctest; fpath+=~/mine; autoload compinit; compinit -uD',
    lines: LINES.slice(0, 2),
  },
};

for (const [title, { args, setUp, lines = LINES }] of Object.entries(SHELLS)) {
  t.test(title, async (t) => {
    const name = title.split(',')[0];
    const box = new Sandbox(t);
    for (const payload of ['bin/homegrown', `bin/${ODD}`, '../other/bin/elsewhere'])
      box.payload(payload, ['a']);
    for (const file of ['other/lib/keep', 'times.json', 'tools/keep']) box.write(file, '');
    box.write('mine/private.yaml', 'version: 1\ntiers:\n  nightly: everything\n');
    symlinkSync(bin, box.path('tools/rocm-ctest'));
    // Takes the place of the command once Tab has done its work.
    box.script('tools/note', `shift; printf '%s\\n' "$@" > line; mv line "line-$(ls | grep -c ^line-)"`);

    const spawn = 'import pty, sys; pty.spawn(sys.argv[1:])';
    const shell = execa(python, ['-c', spawn, requireTool(name, `Install ${name}`), ...args], {
      cwd: box.dir,
      env: { ...box.env, HOME: box.dir, TERM: 'xterm', PATH: `${box.path('tools')}:${cleanEnv.PATH}` },
      extendEnv: false,
      reject: false,
    });
    t.teardown(() => shell.kill());
    let screen = '';
    shell.stdout.on('data', (chunk) => (screen += chunk));
    // Before a prompt the terminal is in line mode, and would act on the control keys itself.
    const prompted = (times) => waitFor(() => screen.split('\x1b[?2004h').length > times, 'a prompt');
    await prompted(1);
    shell.stdin.write(`${name === 'zsh' ? 'bindkey -e; ' : ''}${setUp}\n`);
    for (const [index, [typed, words]] of lines.entries()) {
      await prompted(index + 2);
      shell.stdin.write(`rocm-ctest ${typed}\t\x01note \n`);
      await waitFor(() => box.has(`line-${index}`), typed);
      t.same(box.read(`line-${index}`).replace(box.dir, 'HOME').split('\n').slice(0, -1), words, typed);
    }
    shell.stdin.write('exit\n');
    await shell;
    t.notOk(box.has('hit'));
  });
}

t.test('another shell is refused', async (t) => {
  t.match(await new Sandbox(t).cli(['completion', 'fish']), { exitCode: 2, stderr: 'expected bash or zsh' });
});
