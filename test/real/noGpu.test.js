// The real HIP runtime, on a machine where it finds no GPU.
import t from 'tap';
import { readJson } from '../support/cli.js';
import { RealSandbox } from './support/realSandbox.js';
import { readSummary } from './support/results.js';

const box = await RealSandbox.open(t, { hip: 'real' });

const complaints = {
  rocblas: 'cannot get device count',
  rocfft: 'hipGetDevice failed',
  rocsolver: 'cannot get device count',
};

for (const [name, complaint] of Object.entries(complaints)) {
  t.test(`${name} is red with no GPU`, async (t) => {
    const bare = await box.bare(name);
    t.ok(bare.failed, 'the program fails by itself');
    t.match(bare.all, complaint);

    const shards = [];
    for (const shard of ['1/2', '2/2']) shards.push(await box.run([name, '--shard', shard]));
    const runs = {
      'one process': await box.run([name]),
      'a merge': await box.run(['merge', ...shards.map(({ out }) => out)]),
    };
    for (const [way, { exitCode, stderr, out }] of Object.entries(runs)) {
      t.equal(exitCode, 1, `the exit code of ${way}`, { stderr });
      const { verdict, counts } = readSummary(out);
      t.strictSame({ verdict, ran: counts.ran }, { verdict: 'failed', ran: 0 }, `the verdict of ${way}`);
      const [{ tests }] = readJson(out, 'summary.json').suites;
      t.match(tests, [{ causeKind: 'no-device', evidence: complaint }], `the cause in ${way}`);
    }
  });
}
