// The README's commands for a CI matrix, on a whole prefix: no component, tier or seed is named.
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, root } from '../support/cli.js';
import { usualComponents } from './prefix/components.js';
import { ranOnce, reportsAgree, withStatus } from './support/agreement.js';
import { RealSandbox } from './support/realSandbox.js';
import { readExecutedCases, readSummary } from './support/results.js';

const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: 1 });

const npmSettings = {
  npm_config_cache: box.path('npm'),
  npm_config_offline: 'true',
};

async function npx(args, folder) {
  const out = box.path(folder);
  const result = await execa('npx', ['--no', '--', 'rocm-ctest', ...args, '--output-dir', out], {
    cwd: root,
    env: { ...cleanEnv, ...box.env, ...npmSettings },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
  });
  return Object.assign(result, { out });
}

/** The arguments by which rocm-ctest gives rocfft-test the default seed of this build. */
async function defaultSeed() {
  const { command } = (await box.json(['list', 'rocfft'])).components[0].tests[0];
  return ['--seed', command[command.indexOf('--seed') + 1]];
}

t.test('npx rocm-ctest --shard K/4 and the merge agree with the programs', async (t) => {
  const oracles = new Map();
  for (const name of usualComponents) {
    const args = name === 'rocfft' ? await defaultSeed() : [];
    oracles.set(name, (await box.oracle(name, { args })).cases);
  }
  const oracle = [...oracles.values()].flat();

  const shards = [];
  for (const index of [1, 2, 3, 4]) {
    const shard = await npx(['--shard', `${index}/4`], `shards/${index}`);
    const cases = readExecutedCases(shard.out);
    t.not(cases.length, 0, `shard ${index} ran cases`);
    t.equal(
      shard.exitCode,
      withStatus(cases, 'failed').length > 0 ? 1 : 0,
      `the exit code of shard ${index}`,
    );
    shards.push(shard);
  }
  ranOnce(t, shards, oracle);

  const merge = await npx(['merge', box.path('shards')], 'merged');
  reportsAgree(t, merge, oracle);
  const outcomes = [...oracles].map(([name, cases]) => [
    `${name}-test_full_suite`,
    withStatus(cases, 'failed').length > 0 ? 'failed' : 'passed',
  ]);
  t.strictSame(readSummary(merge.out).outcomes, Object.fromEntries(outcomes));
});
