// Every command and the API, on an input of the usual size and on one of ten times that.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { launchChromium } from '../support/browser.js';
import { root } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { profile, project } from '../support/sources.js';
import { requireTool } from '../support/tools.js';
import { note, profileOurs, time, withSandbox } from './measure.js';

const RED = { exitCode: 1 };
const range = (length) => [...Array(length).keys()];

/** `measure` yields a title and its figures for each step. Neither time nor memory may grow faster than the input. */
async function atBothSizes(what, size, measure) {
  const steps = new Map();
  for (const own of [size, 10 * size]) {
    await withSandbox(async (box) => {
      for await (const [title, figures] of measure(box, own))
        steps.set(title, [...(steps.get(title) ?? []), figures]);
    });
  }
  console.log(`${(10 * size).toLocaleString('en')} ${what} / ${size.toLocaleString('en')}`);
  for (const [title, [small, large]] of steps) {
    const both = (key, digits) => [small, large].map((own) => own[key].toFixed(digits)).join(', ');
    const memory = small.megabytes === undefined ? '' : `; ${both('megabytes', 0)} MB`;
    const growth = Math.max(large.seconds / small.seconds, (large.megabytes ?? 0) / (small.megabytes ?? 1));
    note(`  ${title} (${both('seconds', 2)} s${memory})`, growth, 'x', title === 'bare' ? undefined : 10);
  }
}

const step = async (box, title, args, options) => [title, await profileOurs(box, args, options)];

/** What reads the results in `out`. */
async function* readers(box, showFlags) {
  yield step(box, 'merge', ['merge', 'out', '-o', 'merged'], RED);
  yield step(box, 'show', ['show', 'out', ...showFlags]);
  yield step(box, 'compare', ['compare', 'out', 'out']);
  yield step(box, 'history', ['history', 'out', '-o', 'history']);
  const api = `(await import('${pathToFileURL(join(root, 'dist/index.js'))}')).readResults(['out'])`;
  yield step(box, 'readResults', [], { script: box.write('api.mjs', api) });

  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ offline: true });
    const started = performance.now();
    await page.goto(pathToFileURL(box.path('out/report.html')).href);
    await page.locator('.cause').first().waitFor();
    yield ['opening report.html', { seconds: (performance.now() - started) / 1000 }];
  } finally {
    await browser.close();
  }
}

/** One test in 50 fails, one in 20 needs a fixture, and one in 20 depends on the one before it. */
async function* ofTests(box, size) {
  const tests = range(size).map((n) => ({
    name: `Unit_hipMemcpy${n % 7}D_Positive_${n}`,
    command: [n % 50 === 3 ? '/bin/false' : '/bin/true'],
    LABELS: ['full', `group${n % 30}`],
    ...(n % 20 === 0 && { FIXTURES_REQUIRED: `data${n % 100}` }),
    ...(n % 20 === 10 && { DEPENDS: `Unit_hipMemcpy${(n - 1) % 7}D_Positive_${n - 1}` }),
  }));
  const fixtures = range(5).map((n) => ({
    name: `data${n}`,
    command: ['/bin/true'],
    FIXTURES_SETUP: `data${20 * n}`,
  }));
  const check = { name: 'check', command: ['./check'], LABELS: 'full' };
  box.payload('bin/p', [...tests, ...fixtures, check]);
  box.script('rocm/bin/p/check', 'exit 0');
  cpSync(box.prefix, box.path('bad'), { recursive: true });
  box.script('bad/bin/p/check', 'exit 1');
  box.gpus([90402, 90402]);

  yield step(box, 'run on 2 lanes', ['--gpus', '2', '-o', 'out'], RED);
  yield step(box, '--rerun', ['--rerun', 'out', '-o', 'again'], RED);
  yield step(box, 'list', ['list', '--why', '-E', '5D']);
  yield step(box, 'plan', ['plan', '--shards', '16', '--timings', 'out/timings.json']);
  yield step(box, 'env', ['env', 'p']);
  yield step(box, 'exec', ['exec', '--test', 'check']);
  yield step(box, 'doctor', ['doctor']);
  yield step(box, 'submit', ['submit', '--shards', '16', '--dry-run', '-o', join(root, 'results')]);
  yield step(box, 'isolate', ['isolate', '--good', box.prefix, '--bad', 'bad', '--test', 'check'], {
    exitCode: 4,
  });
  yield step(box, 'import-timings', ['import-timings', 'out/junit.xml', '--component', 'p']);
  yield* readers(box, ['--test', 'check']);
}

/** One case in 1,000 fails. */
async function* ofGoogleTest(box, size) {
  box.payload('bin/rocprim', [{ name: 'suite', command: [await buildCases()] }]);
  const ACT = range(size / 1000).map((n) => `${1000 * n + 7}:fail`);
  Object.assign(box.env, { CASES: `${size}`, PER_SUITE: '500', ACT: ACT.join() });
  box.gpus([90402, 90402]);
  const known = range(size / 1000).map((n) => ({ case: `S${2 * n}.c${1000 * n + 7}`, reason: 'bug' }));
  box.write('known.yaml', JSON.stringify({ version: 1, failures: known }));
  box.write(
    'ignore.txt',
    range(size / 100)
      .map((n) => `S${Math.floor(n / 5)}.c${100 * n}\n`)
      .join(''),
  );

  yield step(box, 'run on 2 lanes, with a retry', ['--gpus', '2', '--retries', '1', '-o', 'out'], RED);
  yield step(box, 'run with known failures', ['--known-failures', 'known.yaml']);
  yield step(box, 'run with 1% of the cases ignored', ['--exclude-from', 'ignore.txt'], RED);
  yield step(box, 'one of 4 shards, with timings', ['--shard', '4/4', '--timings', 'out/timings.json'], RED);
  yield step(box, 'list --cases', ['list', '--cases', '--json']);
  yield* readers(box, ['--case', 'S0.c7']);
}

async function* ofPytest(box, size) {
  const command = ['/usr/bin/python3', '-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider'];
  const cwd = box.payload('bin/p', [{ name: 'suite', command }]);
  const body = `import pytest\n@pytest.mark.parametrize("n", range(${size}))\ndef test_a(n): assert n % 100 != 7\n`;
  box.write('rocm/bin/p/test_a.py', body);
  yield ['bare', await time(box, command[0], command.slice(1), { ...RED, cwd })];
  yield step(box, 'run', [], RED);
  yield step(box, 'list --cases', ['list', '--cases']);
}

async function* ofCatch2(box, size) {
  const home = join(root, '.ci/tools/catch2-3');
  const flags = [`-I${home}/include`, `-L${home}/lib`, `-Wl,-rpath,${home}/lib`, '-lCatch2Main', '-lCatch2'];
  const source = join(root, 'test/bench/catch2.cpp');
  await execa(requireTool('g++', 'Install g++'), [source, '-o', box.path('cases'), ...flags]);
  box.payload('bin/p', [{ name: 'suite', command: [box.path('cases')] }]);
  box.env.CASES = `${size}`;
  yield ['bare', await time(box, box.path('cases'), [], { exitCode: 42 })];
  yield step(box, 'run', [], RED);
  yield step(box, 'list --cases', ['list', '--cases']);
}

async function* ofBuild(box, size) {
  project(
    box,
    'rocm/share/demo',
    `foreach(n RANGE 1 ${size})\nadd_test(NAME t\${n} COMMAND true)\nendforeach()`,
  );
  const flags = [...profile(box, 'demo', { payload: 'share/demo', build: {} }), '--build-dir', 'builds'];
  yield step(box, 'build and list', ['list', ...flags]);
  yield step(box, 'run on that build', flags);
}

export async function growth() {
  await atBothSizes('tests', 2000, ofTests);
  await atBothSizes('GoogleTest cases', 30_000, ofGoogleTest);
  await atBothSizes('pytest cases', 1000, ofPytest);
  await atBothSizes('Catch2 cases', 3000, ofCatch2);
  await atBothSizes('tests of a built suite', 300, ofBuild);
}
