// The source `commands`.
import t from 'tap';
import { readEvents, readJson, readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { profile, stateOf } from '../support/sources.js';

t.test('a program gets exactly its arguments, folder and variables', async (t) => {
  const box = new Sandbox(t);
  box.script('rocm/share/tools/show', 'printf "%s\\000" "$PWD" "$ODD" "$@" > "$BOX/seen"');
  const words = [
    '',
    'a b',
    'x;y',
    '$HOME',
    '${A:-b}',
    '"q"',
    "it's",
    '\\',
    '[',
    '$(exit 1)',
    '*',
    'a\nb',
    '#',
  ];
  const tools = profile(box, 'tools', {
    payload: 'share/tools',
    commands: [
      {
        name: 'show; all',
        program: './show',
        arguments: [...words, '{{prefix}}', '{prefix}', '3'],
        workingDirectory: '{prefix}/lib',
        environment: { ODD: 'a;b=c [$d' },
      },
      { name: 'here', program: 'sh', arguments: ['-c', 'test -x ./show'] },
    ],
  });
  const before = stateOf(box.prefix);
  const result = await box.run(tools);
  t.equal(result.exitCode, 0, result.stderr);
  t.same(box.read('seen').split('\0').slice(0, -1), [
    `${box.prefix}/lib`,
    'a;b=c [$d',
    ...words,
    '{prefix}',
    box.prefix,
    '3',
  ]);
  t.equal(readEvents(result.out, 'run-started')[0].components[0].payload, `${box.prefix}/share/tools`);
  t.same(stateOf(box.prefix), before);
});

t.test('each command is judged by itself, and a missing program fails', async (t) => {
  const box = new Sandbox(t);
  box.write('rocm/bin/plain-file', '');
  const tools = profile(box, 'tools', {
    commands: [
      { name: 'absent', program: 'bin/true' },
      { name: 'absent-for-two', program: 'bin/absent', gpus: 2 },
      { name: 'absent-on-path', program: 'no-such-program' },
      { name: 'not-executable', program: 'bin/plain-file' },
      { name: 'not-executable-for-two', program: 'bin/plain-file', gpus: 2 },
      { name: 'matches', program: 'echo', arguments: ['a;b'], passPattern: '^a;b' },
      { name: 'differs', program: 'echo', arguments: ['a'], passPattern: 'a;b' },
      { name: 'slow', program: 'sleep', arguments: ['600'], timeout: 1 },
      { name: 'elsewhere', program: 'false', when: { exists: '{prefix}/absent' } },
    ],
  });
  const result = await box.run(tools);
  t.equal(result.exitCode, 1);
  const outcomes = readOutcomes(result.out);
  t.has(outcomes, { matches: 'passed', differs: 'failed', slow: 'timeout' });
  t.equal(Object.keys(outcomes).length, 8);
  for (const name of [
    'absent',
    'absent-for-two',
    'absent-on-path',
    'not-executable',
    'not-executable-for-two',
  ])
    t.equal(outcomes[name], 'not-run', name);
});

t.test('tiers of any name choose commands, and shards divide them', async (t) => {
  const box = new Sandbox(t);
  const command = (name, tiers) => ({ name, program: 'true', tiers, gpus: 0 });
  const tools = profile(box, 'tools', {
    commands: [command('always'), command('long', ['full', 'Soak']), command('short', ['quick'])],
  });
  t.same(await box.selected([...tools, '--test-type', 'quick']), ['always', 'short']);
  t.same(await box.selected([...tools, '--test-type', 'soak']), ['always', 'long']);
  t.same(await box.selected([...tools, '--test-type', 'standard']), ['always']);
  t.match(await box.cli(['list', ...tools, '--test-type', 'soap']), { exitCode: 2, stderr: /mean "soak"/ });
  for (const k of [1, 2]) {
    const { stderr } = await box.run([...tools, '--shard', `${k}/2`], { out: `shards/${k}` });
    t.notMatch(stderr, 'warning: no GPU');
  }
  const merged = await box.run(['merge', 'shards']);
  t.equal(merged.exitCode, 0);
  t.same(readOutcomes(merged.out), { always: 'passed', long: 'passed' });
});

t.test('a command for several GPUs gets them all, or is skipped with a notice', async (t) => {
  const box = new Sandbox(t);
  box.script('rocm/bin/note', 'echo "$ROCR_VISIBLE_DEVICES" > "$BOX/$1"');
  const tools = profile(box, 'tools', {
    commands: [
      { name: 'one', program: 'note', arguments: ['one'] },
      { name: 'pair', program: 'note', arguments: ['pair'], gpus: 2 },
    ],
  });
  box.gpus([90402, 90402]);
  const both = await box.run([...tools, '--gpus', '2'], { env: { ROCR_VISIBLE_DEVICES: '0,1' } });
  t.equal(box.read('pair'), '0,1\n');
  t.match(box.read('one'), /^[^,]+\n$/);

  const single = await box.run([...tools, '--strict'], { env: { ROCR_VISIBLE_DEVICES: '0' } });
  t.equal(single.exitCode, 4);
  t.same(readOutcomes(single.out), { one: 'passed', pair: 'skipped' });
  t.match(
    JSON.stringify(readJson(single.out, 'summary.json')),
    'pair is skipped: it needs 2 GPUs, and this job has 1',
  );
  const [planOfBoth, planOfSingle] = [both, single].map(
    ({ out }) => readEvents(out, 'planned')[0].fingerprint,
  );
  t.equal(planOfSingle, planOfBoth);
});

t.test('a profile with a source joins a pool only when it is named', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/installed', ['a']);
  box.script('rocm/bin/tool', '');
  const [, ...profiles] = profile(box, 'tools', { commands: [{ name: 'b', program: 'bin/tool' }] });
  profile(box, 'twin', { commands: [{ name: 'b', program: 'bin/tool' }] });
  profile(box, 'uninstalled', { commands: [{ name: 'c', program: 'bin/absent' }] });
  t.same(await box.selected(profiles), ['a']);
  t.match((await box.cli(['list', ...profiles])).stdout, /run only when named: tools, twin$/);
  t.same(await box.selected(['installed', 'tools', 'twin', ...profiles]), ['a', 'b', 'b']);

  box.payload('bin/tools', ['d']);
  t.same(await box.selected(profiles), ['a', 'd']);
  t.match(
    await box.cli(['list', 'tools', ...profiles]),
    { stdout: /^ +d$/m, stderr: /running the installed payload/ },
    'the name in a reproduction command from that pool leads to the same payload',
  );
});

t.test('mistakes in a profile are named', async (t) => {
  const box = new Sandbox(t);
  const a = { name: 'a', program: 'true' };
  for (const [data, stderr] of [
    [{ commands: [{ ...a, arguments: [1] }] }, /arguments.0: expected text; put it in quotes/],
    [{ commands: [a, a] }, /2 commands named "a"/],
    [
      { commands: [{ ...a, arguments: ['{prefx}'] }] },
      /tools.yaml:5: commands.0.arguments.0: the placeholders are/,
    ],
    [{ commands: [{ ...a, arguments: ['{env:PATH}x', '{env:BOX}'] }] }, /no earlier rule of it sets BOX/],
    [{ commands: [{ ...a, tiers: ['quick'] }], otherTiers: 'everything' }, /gives tiers to its commands/],
  ])
    t.match(await box.cli(['list', ...profile(box, 'tools', data)]), { exitCode: 2, stderr });
});
