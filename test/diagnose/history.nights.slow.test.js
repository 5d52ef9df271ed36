// The build in the results, and `history` and `compare` on real runs of several builds.
import { join } from 'node:path';
import t from 'tap';
import { launchChromium, openPage } from '../support/browser.js';
import { readJson } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const box = new Sandbox(t);
const HOSTILE = '<img src=x onerror=alert(1)>';
box.payload('bin/p', [
  { name: 'suite', command: [await buildCases()] },
  { name: HOSTILE, sh: 'test "$NIGHT" -lt 4' },
]);
box.write('rocm/.info/version', '7.1.0\n');
for (const [position, ACT] of ['', '5:fail', '3:fail,9:skip', '3:fail,9:skip'].entries()) {
  const NIGHT = `${position + 1}`;
  const submodules = [
    {
      submodule_name: 'libs',
      submodule_url: 'https://user:secret@example.org/libs.git',
      pin_sha: `a${NIGHT}`,
    },
  ];
  box.write(
    'rocm/share/therock/therock_manifest.json',
    JSON.stringify({ the_rock_commit: `b${NIGHT}`, github_run_id: `100${NIGHT}`, submodules }),
  );
  await box.run([], { out: `nights/${NIGHT}`, env: { ACT, NIGHT } });
}
const browser = await launchChromium();
t.teardown(() => browser.close());

t.test('the results name the build', async (t) => {
  const [{ build }] = readJson(box.path('nights/3/summary.json')).suites;
  t.match(build, {
    rocmVersion: '7.1.0',
    commit: 'b3',
    runId: '1003',
    commits: { libs: 'a3' },
    startedAt: /^\d{4}-/,
  });
  t.notMatch(box.read('nights/3/events.jsonl'), 'secret');
  const { text } = await openPage(t, browser, box.path('nights/3'));
  for (const fact of ['7.1.0', 'b3', '1003', 'a3']) t.match(await text('.suite'), fact);
});

t.test('compare names the commits', async (t) => {
  const { stdout } = await box.cli(['compare', 'nights/2', 'nights/3']);
  t.match(stdout, /CI run +1002 +1003/);
  t.match(stdout, 'libs a2...a3  https://example.org/libs/compare/a2...a3');
  t.match(await box.json(['compare', 'nights/2', 'nights/3']), { after: { build: { commit: 'b3' } } });
  t.match(await box.cli(['compare', 'nights/1', 'nights/2', 'nights/3']), {
    exitCode: 2,
    stderr: /too many arguments, from nights\/3 on.* use history/,
  });
});

t.test('--rerun on two builds says what helps', async (t) => {
  t.match(await box.run(['--rerun', 'nights']), {
    exitCode: 2,
    stderr: /differ in the build's manifest.*\. Name the folders of one: .*nights\/\d/,
  });
});

t.test('history, and its entries make the next night green', async (t) => {
  const { exitCode, stdout } = await box.cli(['history', 'nights', '-o', 'history']);
  t.equal(exitCode, 0);
  t.match(
    stdout,
    /Failing since night 3 .*last good on night 2.*\n {2}- p: suite, case S0\.c3 - an assertion/,
  );
  t.match(readJson(box.path('history/history.json')).counts, {
    failing: 2,
    flaky: 1,
    newlySkipped: 1,
    gone: 0,
  });
  const flags = ['--known-failures', 'history/suggested-known-failures.yaml'];
  t.equal((await box.run(flags, { env: { ACT: '3:fail,5:fail', NIGHT: '5' } })).exitCode, 0);
  t.equal((await box.run(flags, { env: { ACT: '4:fail', NIGHT: '5' } })).exitCode, 1);
});

t.test('the page of a history', async (t) => {
  const { page, texts, complaints } = await openPage(t, browser, box.path('history'), {
    file: 'history.html',
  });
  await page.locator('.night-row .name').first().waitFor();
  t.same(await texts('.night-row .name'), [HOSTILE, 'S0.c3', 'S0.c5', 'S0.c9']);
  await page.getByRole('searchbox').fill('c3');
  t.same(await texts('.group .mark'), ['', '', '×', '×']);
  t.equal(
    await page.locator('.commits a').first().getAttribute('href'),
    'https://example.org/libs/compare/a2...a3',
  );
  t.same(complaints, []);
});

t.test('bad input', async (t) => {
  t.match(await box.cli(['history', 'nowhere']), { exitCode: 2, stderr: /nowhere does not exist/ });
  t.match(await box.cli(['history', 'rocm']), { exitCode: 4, stderr: /there is no record/ });
  t.match(await box.cli(['history', 'nights', '-o', join('nights/1/summary.json', 'x')]), {
    exitCode: 2,
    stderr: /cannot write/,
  });
  box.write('torn/events.jsonl', 'rubbish\n');
  t.match(await box.cli(['history', 'nights', 'torn']), {
    exitCode: 0,
    stdout: /^4 nights/,
    stderr: /torn.* is not a rocm-ctest record/,
  });
});
