// Runs the session that the getting-started page shows, and compares what it prints.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { bin, cleanEnv, command, examplePrefix, root } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const SHOWN_CLONE = '/src/rocm-ctest';

/** The commands of the page's `console` blocks, each with the output that is shown below it. */
function readSteps(page) {
  return [...readFileSync(join(root, page), 'utf8').matchAll(/^```console\n(.*?)^```$/gms)]
    .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
    .map((step) => {
      const [typed, ...lines] = step.split('\n');
      return { typed, shown: lines.join('\n') };
    });
}

/** Takes out what differs between machines and runs. */
function stable(output) {
  return output.replace(/ +\d+(\.\d+)?s\b/g, ' TIME').replace(/ on [^;\s]+; log:/g, ' on HOST; log:');
}

/** "…" stands for any lines when it is a line of its own, and otherwise for the start of a path. */
function patternOf(shown) {
  const text = stable(shown).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`^${text.replace(/^…\n/gm, '(?:.*\n)+').replaceAll('…', '\\S+')}$`);
}

/** npx runs the clone's own command. A NUL ends each step's output, and leaves its exit code for the next. */
const PRELUDE = `
  npx() { shift; ${command.map((word) => `'${word}'`).join(' ')} "$@"; }
  end_step() { code=$?; printf '\\0'; return $code; }`;

t.test('the page shows what its commands print', async (t) => {
  const { dir: clone } = new Sandbox(t);
  cpSync(examplePrefix, join(clone, 'docs/example'), { recursive: true });
  const steps = readSteps('docs/getting-started.md');
  t.ok(steps.length > 0, 'it shows a session');

  const script = steps.map(({ typed }) => `${typed.replaceAll(SHOWN_CLONE, clone)}\nend_step`);
  const { stdout, stderr } = await execa('bash', ['-c', [PRELUDE, ...script].join('\n')], {
    cwd: clone,
    env: cleanEnv,
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
  });
  const outputs = stdout
    .replaceAll(clone, SHOWN_CLONE)
    .replaceAll(`node ${bin}`, 'npx rocm-ctest')
    .split('\0');
  for (const [index, { typed, shown }] of steps.entries())
    t.match(stable(outputs[index]), patternOf(shown), typed, { stderr });
});
