// Stands in for the CI systems: starts the jobs of a recipe as its system would, against the example prefix.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { parse, parseAllDocuments } from 'yaml';
import { bin, cleanEnv, examplePrefix, root } from './cli.js';
import { Sandbox } from './sandbox.js';

export const recipePath = (name) => join(root, 'docs/recipes', name);
const readRecipe = (name) => fs.readFileSync(recipePath(name), 'utf8');

function copy(from, to) {
  if (fs.existsSync(from)) fs.cpSync(from, to, { recursive: true });
}

/** Machines with simulated GPUs, where `npm ci` installs this checkout. */
export class Fleet extends Sandbox {
  #jobs = 0;

  constructor(t) {
    super(t);
    this.gpus([90402, 90402, 90402, 90402]);
    this.script(
      'tools/npm',
      `test "$*" = ci && mkdir -p node_modules/.bin && ln -s "$RUNNER" node_modules/.bin/rocm-ctest`,
    );
    const PATH = [this.path('tools'), dirname(process.execPath), cleanEnv.PATH].join(':');
    Object.assign(this.env, { ROCM_PATH: examplePrefix, RUNNER: bin, PATH });
  }

  /** An empty working folder, as every job gets. */
  workspace() {
    return fs.mkdtempSync(this.path(`job-${++this.#jobs}-`));
  }

  shell(script, cwd, env) {
    return execa('bash', ['-e', '-c', script], {
      cwd,
      env: { ...this.env, ...env },
      extendEnv: false,
      reject: false,
    });
  }
}

/**
 * `lost` is the shard whose runner dies, and `rerun` the jobs of a second attempt: `failed` or `all`. Returns the
 * merge's exit code, the folder of its reports, and a function that plays the job `history`.
 */
export async function playGitHub(fleet, { lost, rerun } = {}) {
  const workflow = parse(readRecipe('github.yml'));
  const artifacts = fleet.workspace();
  const actions = {
    'actions/checkout': () => {},
    'actions/setup-node': () => {},
    'actions/cache/restore': (cwd, { path }) => copy(fleet.path('cache', path), join(cwd, path)),
    'actions/cache/save': (cwd, { path }) => copy(join(cwd, path), fleet.path('cache', path)),
    'actions/upload-artifact': (cwd, { name, path, overwrite = false }) => {
      // Throws if the name is taken.
      fs.mkdirSync(join(artifacts, name), { recursive: overwrite });
      copy(join(cwd, path), join(artifacts, name, fs.statSync(join(cwd, path)).isFile() ? path : ''));
    },
    'actions/download-artifact': (cwd, { name, pattern, path = '.', 'merge-multiple': together }) => {
      if (name) return fs.cpSync(join(artifacts, name), join(cwd, path), { recursive: true });
      const matching = fs
        .readdirSync(artifacts)
        .filter((found) => found.startsWith(pattern.replace(/\*$/, '')));
      for (const found of matching) copy(join(artifacts, found), join(cwd, path, together ? '' : found));
    },
  };
  const contexts = { github: { run_attempt: 1 } };
  const expand = (value, matrix) =>
    JSON.parse(
      JSON.stringify(value).replace(/\$\{\{ ([\w.]+) }}/g, (_, path) =>
        path.split('.').reduce((object, key) => object?.[key], { ...contexts, matrix }),
      ),
    );
  const play = async ({ steps }, matrix) => {
    const cwd = fleet.workspace();
    const files = { GITHUB_PATH: join(cwd, '.path'), GITHUB_OUTPUT: join(cwd, '.output') };
    for (const file of Object.values(files)) fs.writeFileSync(file, '');
    let exitCode = 0;
    for (const step of expand(steps, matrix)) {
      if (exitCode !== 0 && !step.if?.startsWith('always()')) continue;
      if (step.uses) {
        actions[step.uses.replace(/@.*/, '')](cwd, step.with);
        continue;
      }
      const PATH = fs.readFileSync(files.GITHUB_PATH, 'utf8').replaceAll('\n', ':') + fleet.env.PATH;
      const result = await fleet.shell(step.run, cwd, { ...workflow.env, ...step.env, ...files, PATH });
      exitCode ||= result.exitCode;
    }
    return { exitCode, output: fs.readFileSync(files.GITHUB_OUTPUT, 'utf8') };
  };
  let shards;
  let exitCode;
  for (const jobs of rerun ? ['all', rerun] : ['all']) {
    if (shards) contexts.github.run_attempt++;
    if (jobs === 'all') {
      for (const name of fs.readdirSync(artifacts)) fs.rmSync(join(artifacts, name), { recursive: true });
      shards = JSON.parse((await play(workflow.jobs.plan)).output.replace(/^matrix=/, '')).include;
    }
    const failed = [];
    for (const entry of shards)
      if (entry.index === lost || (await play(workflow.jobs.test, entry)).exitCode !== 0) failed.push(entry);
    shards = failed;
    ({ exitCode } = await play(workflow.jobs.merge));
  }
  const history = async () => {
    // The second run's artifacts have expired.
    fleet.script(
      'tools/gh',
      `test "$2" = list && exec echo 1 2; test "$3" = 1 && mkdir -p "$7" && cp -r ${artifacts}/shard-* "$7"`,
    );
    Object.assign(fleet.env, { GITHUB_STEP_SUMMARY: fleet.path('step-summary') });
    return play(workflow.jobs.history);
  };
  return { exitCode, report: join(artifacts, `report-${contexts.github.run_attempt}`), history };
}

export async function playGitLab(fleet, { lost } = {}) {
  const pipeline = parse(readRecipe('gitlab.yml'));
  const artifacts = fleet.workspace();
  let exitCode;
  for (const stage of pipeline.stages) {
    const job = Object.values(pipeline).find((candidate) => candidate.stage === stage);
    const { cache = {}, parallel } = job;
    for (let index = 1; index <= (parallel ?? 1); index++) {
      if (parallel && index === lost) continue;
      const cwd = fleet.workspace();
      if (cache.policy === 'pull') copy(fleet.path('cache'), cwd);
      copy(artifacts, cwd);
      const place = parallel
        ? { CI_NODE_INDEX: `${index}`, CI_NODE_TOTAL: `${parallel}` }
        : { CI_NODE_TOTAL: '1' };
      const run = (lines) => fleet.shell(lines.join('\n'), cwd, { ...pipeline.variables, ...place });
      ({ exitCode } = await run([...pipeline.default.before_script, ...job.script]));
      await run(job.after_script ?? []);
      for (const path of job.artifacts.paths) copy(join(cwd, path), join(artifacts, path));
      if (cache.policy === 'push')
        for (const path of cache.paths) copy(join(cwd, path), fleet.path('cache', path));
    }
  }
  return { exitCode, report: join(artifacts, 'report') };
}

export async function playKubernetes(fleet, { lost } = {}) {
  const [image, volume] = [fleet.workspace(), fleet.workspace()];
  await fleet.shell('npm ci', image);
  let exitCode;
  for (const document of parseAllDocuments(readRecipe('kubernetes.yaml'))) {
    const { completions, template } = document.toJS().spec;
    const [{ command, args, env, volumeMounts }] = template.spec.containers;
    const variables = env.map(({ name, value }) => [name, value.replace(volumeMounts[0].mountPath, volume)]);
    for (let index = 0; index < (completions ?? 1); index++) {
      if (completions && index + 1 === lost) continue;
      ({ exitCode } = await execa(command[0], [...command.slice(1), ...args], {
        cwd: image,
        env: {
          ...fleet.env,
          ...Object.fromEntries(variables),
          JOB_COMPLETION_INDEX: completions && `${index}`,
          PATH: `${image}/node_modules/.bin:${fleet.env.PATH}`,
        },
        extendEnv: false,
        reject: false,
      }));
    }
  }
  return { exitCode, report: join(volume, 'RUN_ID') };
}
