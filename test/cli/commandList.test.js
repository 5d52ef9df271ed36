import { readFileSync } from 'node:fs';
import glob from 'fast-glob';
import t from 'tap';
import { COMMANDS, acceptedFlags, commandName } from '../../dist/cli/commandList.js';
import { root } from '../support/cli.js';
import { PAGE, renderPage } from '../support/commandsPage.js';
import { Sandbox } from '../support/sandbox.js';

const page = readFileSync(PAGE, 'utf8');

t.test('the reference has the commands and flags of the specs', async (t) => {
  t.equal(page, renderPage(), 'if not, run: npm run docs');
});

t.test('the reference names every variable that the code reads by name', async (t) => {
  const read = glob
    .sync('lib/**/*.ts', { cwd: root, absolute: true })
    .flatMap((file) => [
      ...readFileSync(file, 'utf8').matchAll(/(?:readVariable\([\w.]+, '|\benv\.)([A-Z][A-Z_]+)\b/g),
    ])
    .map(([, name]) => name);
  t.ok(read.includes('TEST_TYPE'));
  t.same(
    [...new Set(read)].filter((name) => !page.includes(`\`${name}\``)),
    [],
  );
});

t.test('only the commands that run tests have the flags for running them', async (t) => {
  const having = (flag) => COMMANDS.filter((spec) => flag in acceptedFlags(spec)).map(commandName);
  for (const flag of ['parallel', 'gpus', 'retries', 'until-failure'])
    t.same(having(flag), ['run', 'submit'], flag);
});

t.test('env refuses the flags that say nothing about the environment', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/suite', ['a']);
  for (const flag of ['--tests-regex', '--timings', '--list-timeout'])
    t.match(await box.cli(['env', flag, '9']), { exitCode: 2, stderr: flag }, flag);
  t.notMatch((await box.cli(['env', '--help'])).stdout, /--tests-regex|--timings|--list-timeout/);
});
