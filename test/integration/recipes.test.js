import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { readJson, readOutcomes } from '../support/cli.js';
import { Fleet, playGitHub, playGitLab, playKubernetes, recipePath } from '../support/recipes.js';
import { startSlurm } from '../support/slurm.js';
import { requireTool } from '../support/tools.js';

async function assertAllPassed(t, fleet, report) {
  const names = await fleet.selected();
  t.ok(names.length > 4);
  t.strictSame(readOutcomes(report), Object.fromEntries(names.map((name) => [name, 'passed'])));
}

const timedComponents = (...path) => Object.keys(readJson(...path, 'timings.json').seconds);

t.test('actionlint accepts the GitHub workflow', async (t) => {
  const actionlint = requireTool('actionlint', 'Install it from conda-forge');
  const { exitCode, stdout } = await execa(actionlint, [recipePath('github.yml')], { reject: false });
  t.same({ exitCode, stdout }, { exitCode: 0, stdout: '' });
});

for (const [system, play] of Object.entries({
  GitHub: playGitHub,
  GitLab: playGitLab,
  Kubernetes: playKubernetes,
})) {
  t.test(`the commands of the ${system} recipe`, async (t) => {
    const fleet = new Fleet(t);
    const first = await play(fleet);
    t.equal(first.exitCode, 0);
    await assertAllPassed(t, fleet, first.report);
    if (system !== 'Kubernetes') t.same(timedComponents(fleet.path('cache')), ['sampler', 'toolbox']);

    const second = await play(fleet, { lost: 2 });
    t.equal(second.exitCode, 4, 'a lost shard is unproven');
    t.match(readJson(second.report, 'summary.json').problems, [/shard 2\/4 is missing/]);
  });
}

t.test('kubernetes.sh resumes the merge after a failed Job, and exits as the merge did', async (t) => {
  const fleet = new Fleet(t);
  fleet.script(
    'tools/kubectl',
    `echo "$1 $2 $3" >> "$BOX/calls"
     case "$1 $2" in
       'create -f') cat > "$BOX/manifest" ;;
       'get job') echo FailureTarget Failed ;;
       'get pods') echo 1 ;;
     esac`,
  );
  t.match(await fleet.shell('bash "$SCRIPT"', fleet.dir, { SCRIPT: recipePath('kubernetes.sh') }), {
    exitCode: 1,
  });
  const [shards, merge] = [...fleet.read('manifest').matchAll(/^ {2}name: ([a-z0-9-]+)$/gm)].map(
    ([, name]) => name,
  );
  t.match(fleet.read('calls'), `get job ${shards}\npatch job ${merge}\nget job ${merge}\n`);
});

t.test('the Slurm recipe, on a real Slurm', async (t) => {
  const slurm = await startSlurm(t);
  const fleet = new Fleet(t);
  const cwd = fleet.workspace();
  const env = { ...slurm.env, SCRIPT: recipePath('slurm.sh') };
  t.match(await fleet.shell('npm ci; bash "$SCRIPT" --partition=gpu', cwd, env), { exitCode: 0 });
  await assertAllPassed(t, fleet, join(cwd, 'results', readdirSync(join(cwd, 'results'))[0]));
  t.same(timedComponents(cwd), ['sampler', 'toolbox']);
});
