// The commands that run one failure again.
import { execa } from 'execa';
import t from 'tap';
import { casesOf } from '../support/htmlRecords.js';
import { reportsOf } from '../support/reports.js';
import { Sandbox } from '../support/sandbox.js';

t.test('a reproduction command leaves out the fixtures that its run left out', async (t) => {
  const box = new Sandbox(t);
  box.write(
    'rocm/bin/p/CTestTestfile.cmake',
    `add_test(set.up /bin/true)
add_test(other /bin/true)
add_test(user /bin/false)
set_tests_properties(set.up PROPERTIES FIXTURES_SETUP F)
set_tests_properties(user PROPERTIES FIXTURES_REQUIRED F)
`,
  );
  const command = /--test user --exclude-regex '\^set\\\.up\$'$/m;
  const first = await box.run(['-E', 'set|other']);
  t.match(first.stdout, command);
  t.match((await box.run(['--rerun', first.out])).stdout, command);
  t.match((await box.run()).stdout, /--test user$/m);
});

t.test("cases that failed in different lanes each get their lane's slice", (t) => {
  const slice = { index: 0, total: 1 };
  const portions = [0, 1].map((index) => ({
    reason: 'balance',
    slice: { index, total: 2 },
  }));
  const lanes = portions.map((portion, n) => ({
    name: 'blas',
    slice,
    portion,
    lane: n + 1,
    everyCase: casesOf(`S${n}`, 1, 'failed'),
  }));
  const { box, texts, tests } = reportsOf(t, lanes, {
    events: [{ type: 'cases-owed', name: 'blas', slice, portions }],
  });
  t.match(
    tests[0].caseResults.map(({ reproduceAfterOthers }) => reproduceAfterOthers),
    [/--shard 1\/2 --test blas$/, /--shard 2\/2 --test blas$/],
  );
  t.match(texts.verbose, /only after other cases: .*--shard 1\/2 --test blas\n/);
  t.match(
    box.read('junit-cases.xml'),
    /only after other cases: .*--shard 1\/2 [^]*only after other cases: .*--shard 2\/2 /,
  );
  t.end();
});

t.test("the command for a failure's GPU holds under inherited variables", async (t) => {
  const header = { launcher: ['sh', '-c', 'env | grep -e _VISIBLE_ -e _ORDINAL'] };
  const { tests, texts } = reportsOf(t, [{ name: 'a', lane: 3, status: 'failed' }], { header });
  const env = {
    ROCR_VISIBLE_DEVICES: '4,5',
    HIP_VISIBLE_DEVICES: '1',
    CUDA_VISIBLE_DEVICES: '1',
    GPU_DEVICE_ORDINAL: '1',
  };
  t.equal((await execa('bash', ['-c', tests[0].reproduceOnGpu], { env })).stdout, 'ROCR_VISIBLE_DEVICES=2');
  t.match(texts.verbose, `on the same GPU: ${tests[0].reproduceOnGpu}\n`);
  t.match(texts.console, 'on GPU 2 of node-1;');
});

t.test('the short command leaves out only what the defaults give', async (t) => {
  const commandIn = (header) =>
    reportsOf(t, [{ name: 'a', status: 'failed' }], { header }).texts.console.match(/rocm-ctest run .*/)[0];
  const start = 'rocm-ctest run blas --rocm-path /opt/rocm';
  const gpus = [{ index: 0, arch: 'gfx942' }];
  t.equal(commandIn({ gpus }), `${start} --test a`);
  t.equal(commandIn({ gpus, tier: 'quick' }), `${start} --test-type quick --test a`);
  t.equal(commandIn({ gpus, arch: 'gfx90a' }), `${start} --gpu-arch gfx90a --test a`);
  t.equal(commandIn({ gpus, shard: { index: 1, total: 2 } }), `${start} --shard 1/1 --test a`);
});
