// The snippets of docs/migration.md, in a workflow with the inputs and variables of TheRock's test_component.yml.
import { cpSync, mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { parse } from 'yaml';
import { bin, readJson, readOutcomes, root } from '../support/cli.js';
import { Fleet } from '../support/recipes.js';
import { requireTool } from '../support/tools.js';

const page = readFileSync(join(root, 'docs/migration.md'), 'utf8');
const [addedSteps, addedJob] = [...page.matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text]) => text);
const TEST_STEP = `      - name: Test
        env:
          SHARD_INDEX: \${{ matrix.shard }}
          TOTAL_SHARDS: \${{ fromJSON(inputs.component).total_shards }}
        run: \${{ fromJSON(inputs.component).test_script }}`;
const workflow = `on:
  workflow_call:
    inputs:
      amdgpu_families: { type: string }
      build_variant: { type: string }
      component: { type: string }
jobs:
  test_component:
    runs-on: self-hosted
    strategy:
      matrix:
        shard: \${{ fromJSON(inputs.component).shard_arr }}
    steps:
${addedSteps.replace(/^ *# The step "Test".*/m, () => TEST_STEP)}
${addedJob}`;

/** Runners that fetch an archive whose command is this checkout's. Returns the means to play a job on one. */
async function runners(fleet) {
  const { name, version } = readJson(root, 'package.json');
  const folder = `${name}-${version}-linux-x64`;
  fleet.script(`${folder}/bin/rocm-ctest`, `exec node ${bin} "$@"`);
  await execa('tar', ['-czf', 'archive.tar.gz', folder], { cwd: fleet.dir });
  fleet.script('tools/curl', 'cat "$BOX/archive.tar.gz"');
  const artifacts = fleet.workspace();
  const actions = {
    'actions/upload-artifact': (cwd, { name, path }) => {
      // Throws if the name is taken.
      mkdirSync(join(artifacts, name));
      cpSync(join(cwd, path), join(artifacts, name), { recursive: true });
    },
    'actions/download-artifact': (cwd, { pattern, path }) => {
      for (const found of readdirSync(artifacts).filter((name) =>
        name.startsWith(pattern.replace(/\*$/, '')),
      ))
        cpSync(join(artifacts, found), join(cwd, path, found), { recursive: true });
    },
  };

  return async (job, component, shard) => {
    const values = {
      'inputs.amdgpu_families': 'gfx94X-dcgpu',
      'inputs.build_variant': 'release',
      'github.run_attempt': 1,
      'matrix.shard': shard,
      ...component,
    };
    const expand = (_, path) => values[path.replace('fromJSON(inputs.component).', '')];
    const steps = JSON.stringify(parse(workflow).jobs[job].steps).replace(/\$\{\{ (\S+) }}/g, expand);
    const cwd = fleet.workspace();
    const runner = { RUNNER_TEMP: fleet.workspace(), GITHUB_PATH: fleet.write('path', '') };
    let exitCode = 0;
    for (const step of JSON.parse(steps)) {
      if (step.uses) {
        actions[step.uses.replace(/@.*/, '')](cwd, step.with);
        continue;
      }
      const PATH = fleet.read('path').replaceAll('\n', ':') + fleet.env.PATH;
      const result = await fleet.shell(step.run, cwd, { ...step.env, ...runner, PATH });
      exitCode ||= result.exitCode;
    }
    return { exitCode, report: join(cwd, 'report') };
  };
}

t.test('actionlint accepts the steps and the job', async (t) => {
  const actionlint = requireTool('actionlint', 'Install it from conda-forge');
  const { exitCode, stdout } = await execa(actionlint, ['-'], { input: workflow, reject: false });
  t.same({ exitCode, stdout }, { exitCode: 0, stdout: '' });
});

t.test('the merge job proves the shards of its own component', async (t) => {
  const fleet = new Fleet(t);
  Object.assign(fleet.env, { ROCM_PATH: '', THEROCK_BIN_DIR: `${fleet.prefix}/bin` });
  fleet.payload('bin/rocfft', ['suite']);
  fleet.payload('bin/rocfft-other', [{ name: 'fails', sh: 'false' }]);
  const play = await runners(fleet);
  const [, command] = /"linux_test_script": "(.*)"/.exec(page);
  const rocfft = { job_name: 'rocfft', total_shards: 2, test_script: command };
  const other = {
    job_name: 'rocfft-other',
    total_shards: 1,
    test_script: 'rocm-ctest rocfft-other -o results',
  };

  t.match(await play('test_component', other, 1), { exitCode: 1 });
  t.match(await play('merge', other), { exitCode: 1 });

  t.match(await play('test_component', rocfft, 1), { exitCode: 0 });
  const early = await play('merge', rocfft);
  t.equal(early.exitCode, 4, 'a lost shard is unproven');
  t.match(readJson(early.report, 'summary.json').problems, [/shard 2\/2 is missing/]);

  const rerun = { ...rocfft, 'github.run_attempt': 2 };
  t.match(await play('test_component', rerun, 2), { exitCode: 0 });
  const { exitCode, report } = await play('merge', rerun);
  t.equal(exitCode, 0, 'until a re-run brings it');
  t.same(readOutcomes(report), { suite: 'passed' });
});

t.test('the table has as many jobs as the page and the README say', async (t) => {
  const [, total, section] = /^## The (\d+) jobs\n([^]*?)^## /m.exec(page);
  const rows = section.match(/^\| [a-z].*/gm);
  t.equal(rows.length, Number(total));
  const claim = `${rows.filter((row) => !row.includes('| No |')).length} of TheRock's ${total} Linux jobs`;
  for (const text of [page, readFileSync(join(root, 'README.md'), 'utf8')]) t.ok(text.includes(claim), claim);
});
