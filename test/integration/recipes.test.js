import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { parseAllDocuments } from 'yaml';
import { readJson, readOutcomes, waitFor } from '../support/cli.js';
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

for (const [rerun, outcome] of Object.entries({ failed: 'flaky', all: 'passed' })) {
  t.test(`on GitHub, a test that passes only when ${rerun} jobs are re-run is ${outcome}`, async (t) => {
    const fleet = new Fleet(t);
    const moody = { name: 'moody', sh: 'test -e "$BOX/seen" || { touch "$BOX/seen"; exit 1; }' };
    fleet.payload('bin/suite', [{ name: 'a', sh: 'sleep 0.5' }, 'b', 'c', 'd', moody]);
    fleet.env.ROCM_PATH = fleet.prefix;
    const { exitCode, report, history } = await playGitHub(fleet, { rerun });
    t.equal(exitCode, 0);
    t.match(readOutcomes(report), { a: 'passed', moody: outcome });
    t.equal((await history()).exitCode, 0);
    t.match(fleet.read('step-summary'), outcome === 'flaky' ? /Flaky\n\n- .*moody/ : /nothing fails/);
  });
}

/** Starts kubernetes.sh against a stand-in for kubectl, which runs `first` before it answers. */
function startKubernetesScript(t, first = '') {
  const fleet = new Fleet(t);
  fleet.script('tools/sleep', '');
  fleet.script(
    'tools/kubectl',
    `echo "$*" >> "$BOX/calls"
     test "$1" = create && cat > "$BOX/manifest"
     ${first}
     case "$1 $2" in
       'get job') echo FailureTarget Failed ;;
       'get pods') case "$*" in *exitCode*) echo 1 ;; esac ;;
     esac`,
  );
  const running = fleet.shell('exec bash "$SCRIPT"', fleet.dir, { SCRIPT: recipePath('kubernetes.sh') });
  const jobs = () => parseAllDocuments(fleet.read('manifest')).map((document) => document.toJS());
  const names = () => jobs().map(({ metadata }) => metadata.name);
  const deletedBoth = () => fleet.read('calls').includes(`delete job ${names().join(' ')} `);
  return { fleet, running, jobs, names, deletedBoth };
}

t.test('kubernetes.sh resumes the merge after a failed Job, and exits as the merge did', async (t) => {
  const { fleet, running, jobs, names } = startKubernetesScript(t);
  t.match(await running, { exitCode: 1 });
  const [shards, merge] = names();
  t.match(
    fleet.read('calls'),
    new RegExp(`get job ${shards} .*\nget pods .*\npatch job ${merge} .*\nget job ${merge} `),
  );
  t.notMatch(fleet.read('calls'), 'delete');
  for (const { spec } of jobs()) t.ok(spec.activeDeadlineSeconds > 0);
});

t.test('kubernetes.sh merges only when the pods have ended, or are lost', async (t) => {
  for (const [polls, asked] of [
    [3, 4],
    [1000, 30],
  ]) {
    const stopping = `case "$*" in *-merge*) ;; *status.phase*)
       test "$(grep -c status.phase "$BOX/calls")" -le ${polls} && echo pod/shard-0 ;; esac`;
    const { fleet, running } = startKubernetesScript(t, stopping);
    t.match(await running, { exitCode: 1 });
    t.equal(
      fleet
        .read('calls')
        .split('patch job')[0]
        .match(/get pods/g).length,
      asked,
    );
  }
});

t.test("the shards' pods get what ROCm's tests need", async (t) => {
  const { running, jobs } = startKubernetesScript(t);
  await running;
  const securityContext = {
    seccompProfile: { type: 'Unconfined' },
    capabilities: { add: ['IPC_LOCK', 'SYS_PTRACE'] },
  };
  t.match(jobs()[0].spec.template.spec, { hostIPC: true, containers: [{ securityContext }] });
});

t.test('kubernetes.sh outlasts an API server that fails every other call', async (t) => {
  const flaky = `test $(($(grep -c '' "$BOX/calls") % 2)) = 0 && exit 1
     case "$*" in *exitCode*) echo 0 && exit ;; esac`;
  const { fleet, running } = startKubernetesScript(t, flaky);
  t.match(await running, { exitCode: 0 });
  t.notMatch(fleet.read('calls'), 'delete');
});

t.test('kubernetes.sh deletes its Jobs when it gives up, and claims no test failure', async (t) => {
  for (const [verb, exitCode] of Object.entries({ create: 3, get: 4, patch: 4 })) {
    const { running, deletedBoth } = startKubernetesScript(t, `test "$1" = ${verb} && exit 1`);
    t.match(await running, { exitCode }, verb);
    t.ok(deletedBoth());
  }
});

t.test('kubernetes.sh deletes its Jobs when it is interrupted', async (t) => {
  for (const [signal, exitCode] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
    const { fleet, running, deletedBoth } = startKubernetesScript(t, 'test "$1" = get && exit');
    await waitFor(() => fleet.has('calls') && fleet.read('calls').includes('get job'));
    running.kill(signal);
    t.match(await running, { exitCode }, signal);
    t.ok(deletedBoth());
  }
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
