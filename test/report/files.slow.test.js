import { mkdirSync, readFileSync } from 'node:fs';
import { parseXml } from '@rgrove/parse-xml';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, readJson } from '../support/cli.js';
import { HOSTILE_NAMES } from '../support/names.js';
import { Sandbox } from '../support/sandbox.js';

const elements = (node, name) =>
  (node.children ?? []).flatMap((child) => (child.name === name ? [child] : elements(child, name)));

t.test(
  'JUnit has one testcase for each test, under its own name, and never hides an error as skipped',
  async (t) => {
    const box = new Sandbox(t);
    const kinds = {
      failure: { name: 'fails', sh: 'exit 1' },
      error: { name: 'absent', command: ['/no/such/program'] },
      skipped: { name: 'skips', sh: 'exit 4', SKIP_RETURN_CODE: 4 },
    };
    box.payload('bin/p', [...HOSTILE_NAMES, 'twin', 'twin', ...Object.values(kinds)]);
    const { out } = await box.run();
    const document = parseXml(readFileSync(`${out}/junit.xml`, 'utf8'));
    const cases = elements(document, 'testcase');
    const expected = [
      ...HOSTILE_NAMES.map((name) => name.replace('\x1b', '\\x1b')),
      'twin',
      'twin',
      'fails',
      'absent',
      'skips',
    ];
    t.same(cases.map(({ attributes }) => attributes.name).sort(), expected.sort());
    t.equal(
      new Set(cases.map(({ attributes }) => `${attributes.classname} ${attributes.name}`)).size,
      cases.length,
    );
    for (const [kind, { name }] of Object.entries(kinds)) {
      t.same(
        cases.filter((entry) => elements(entry, kind).length > 0).map(({ attributes }) => attributes.name),
        [name],
      );
    }
    t.has(document.root.attributes, { tests: `${cases.length}`, failures: '1', errors: '1', skipped: '1' });
  },
);

t.test('the command that a failure prints reruns exactly that test, in any shell environment', async (t) => {
  const box = new Sandbox(t);
  const failing = (name, sh = '') => ({ name, sh: `${sh}exit 1`, LABELS: 'quick' });
  box.payload('bin/my suite', [
    ...HOSTILE_NAMES.filter((name) => name !== 'PROPERTIES').map((name) => failing(name)),
    ...['1', '2'].map((mark) => failing('twin', `printf '${mark}\\000' >> "$RAN"; `)),
    { name: 'up', sh: 'exit 1', FIXTURES_SETUP: 'f' },
    { name: 'user', FIXTURES_REQUIRED: 'f', LABELS: 'quick' },
  ]);
  const { out, stdout } = await box.run(['--test-type', 'quick', '--gpu-arch', 'gfx942', '--verbose']);
  box.ran();
  const env = {
    ...cleanEnv,
    ...box.env,
    ROCM_PATH: '/elsewhere',
    TEST_COMPONENT: 'x',
    SHARD_INDEX: '3',
    TOTAL_SHARDS: '4',
  };
  for (const { name, occurrence, reproduce } of readJson(out, 'summary.json').suites[0].tests) {
    t.ok(
      stdout.includes(` ${reproduce}\n`) &&
        reproduce.includes('--gpu-arch gfx942') &&
        !/[\x00-\x1f]/.test(reproduce),
    );
    t.equal(
      (await execa('bash', ['-c', reproduce], { cwd: box.dir, env, extendEnv: false, reject: false }))
        .exitCode,
      1,
    );
    t.same(box.ran(), name === 'user' ? ['up'] : occurrence ? [name, `${occurrence}`] : [name]);
  }
  t.notOk(box.has('pwned'));
});

/** The commands that GitHub's runner would obey. */
function obeyed(log) {
  let token;
  return log.split(/\r\n|\r|\n/).flatMap((line) => {
    const [, name, rest] = /^\s*::([^: ]+)(.*)/.exec(line) ?? /##\[([^\] ]+)(.*)/.exec(line) ?? [];
    if (token !== undefined) token = name === token ? undefined : token;
    else if (name === 'stop-commands') token = rest.slice(2);
    else if (name) return [{ name, rest }];
    return [];
  });
}

t.test("on GitHub, a test's name and output issue no command, and the limits hold", async (t) => {
  const box = new Sandbox(t);
  const sh = `echo '::add-mask::forged'; printf 'x\\r::add-mask::x ##[add-mask]x \`\`\`\\n'; yes 100% | head -n 3000; exit 1`;
  const names = [
    '##[add-mask]x',
    '::add-mask::x',
    'a\n::add-mask::x',
    '<img src=x> | *b*',
    ...Array.from({ length: 300 }, (_, n) => `t${n}`),
  ];
  box.payload(
    'bin/p',
    names.map((name) => ({ name, sh })),
  );
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: box.write('summary.md', 'earlier\n') };
  const run = await box.run([], { env });
  const verbose = await box.run(['-V', '-R', 'mask'], { env: { GITHUB_ACTIONS: 'true' } });
  const merge = await box.run(['merge', run.out], { env });
  for (const { stdout, stderr } of [run, verbose, merge]) {
    t.same(
      obeyed(`${stdout}\n::last::`).filter(({ name }) => name !== 'error'),
      [{ name: 'last', rest: '::' }],
    );
    t.same(obeyed(stderr), []);
  }
  const errors = obeyed(run.stdout).filter(({ name }) => name === 'error');
  t.equal(errors.length, 10);
  t.ok(errors.every(({ rest }) => rest.split('::')[1].length <= 4096));
  t.match(box.read('summary.md'), /^earlier\n## rocm-ctest: failed[^]*report.html has 284 more causes/);
  t.match(box.read('summary.md'), '### &lt;img src=x&gt; &#124; &#42;b&#42;&#58; it exited with code 1');
  t.ok(Buffer.byteLength(box.read('summary.md')) < 2 ** 20);
});

t.test('one failing reporter does not stop the others', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  mkdirSync(box.path('out/junit.xml'), { recursive: true });
  const result = await box.run([], {
    out: 'out',
    env: { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: '/no/such/file' },
  });
  t.match(result, { stderr: /cannot write .*junit.xml[^]*cannot write the step summary/, stdout: /PASSED/ });
  t.ok(['summary.json', 'report.html', 'timings.json'].every((name) => box.has(`out/${name}`)));
});
