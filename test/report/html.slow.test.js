// report.html in Chromium.
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { launchChromium, openPage } from '../support/browser.js';
import { PATIENCE_SECONDS, readEvents, readJson } from '../support/cli.js';
import { writeShards } from '../support/htmlRecords.js';
import { Sandbox } from '../support/sandbox.js';

const browser = await launchChromium();
t.teardown(() => browser.close());

const open = (t, folder, options) => openPage(t, browser, folder, options);

async function mergeOf(t, shards) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), shards);
  return (await box.run(['merge', 'shards'])).out;
}

const box = new Sandbox(t);
box.gpus([90402, 90402]);
box.payload('bin/blas', [
  { name: 'broken', sh: 'echo >> $BOX/tries; echo "error on try $(wc -l < $BOX/tries)"; exit 1' },
  {
    name: 'flaky',
    sh: 'test -e $BOX/once || { touch $BOX/once; echo cold start; echo out of memory; exit 1; }',
  },
  { name: 'dubious', sh: 'echo PASSED; exit 3', PASS_REGULAR_EXPRESSION: 'PASSED' },
  { name: 'gemm_slow', sh: 'sleep 1.5' },
  { name: 'gemm_quick' },
  { name: 'skips', sh: 'exit 77', SKIP_RETURN_CODE: 77 },
]);
for (const shard of [1, 2])
  await box.run(['--shard', `${shard}/2`, '--gpus', 'all', '--retries', '1'], { out: `made/a #${shard}` });
await box.run(['merge', 'made'], { out: 'made/report' });
// Links have to survive the download of an artifact.
renameSync(box.path('made'), box.path('moved'));
const mixed = box.path('moved/report');

t.test('the verdict and failures come first, with command, attempts and logs', async (t) => {
  const { page, text, texts } = await open(t, mixed, { permissions: ['clipboard-read', 'clipboard-write'] });
  t.match(await text('h1'), /^FAILED blas \(\w+, gfx942\)$/);
  t.same(await texts('.counts button'), ['1 failed', '1 suspicious', '1 flaky', '2 passed', '1 skipped']);
  t.same(await texts('main h2'), ['Failures', 'To look at', 'Timeline', 'Tests', 'Suite']);
  t.same(await texts('.cause > summary .name'), ['broken']);
  t.same(await texts('#others .name'), ['dubious', 'flaky']);
  t.match(await text('.cause > summary b'), /^1 test: .*failed on both attempts/);
  t.match(await text('#others .why'), /exited with code 3.*1 of 2 attempts/s);

  t.same(await texts('#failures pre'), ['error on try 2']);
  await page.locator('#failures .test > summary').click();
  await page.getByText('Attempt 1').click();
  await page.getByText('error on try 1').waitFor();
  t.match(await text('#failures .execution .what'), /^Attempt 1 .* Shard \d on .* GPU [01]\nAttempt 2/);
  // A run that checks the GPU may follow the attempts.
  const attempts = page.locator('#failures .execution', { hasText: 'Attempt' });
  const links = await attempts.locator('a').evaluateAll((all) => all.map(({ href }) => href));
  t.same(
    links.map((href) => readFileSync(fileURLToPath(href), 'utf8')),
    ['error on try 1\n', 'error on try 2\n'],
  );

  const { reproduce } = readJson(mixed, 'summary.json').suites[0].tests.find(({ name }) => name === 'broken');
  await page.getByRole('button', { name: 'Copy' }).first().click();
  await page.getByText('Copied').waitFor();
  t.equal(await page.evaluate('navigator.clipboard.readText()'), reproduce);
  await page.evaluate("Object.defineProperty(navigator, 'clipboard', { value: undefined })");
  await page.locator('.copy').first().click();
  t.equal(await page.evaluate('getSelection().toString()'), reproduce, 'without a clipboard it is selected');
});

t.test('search, filters and order, which the address keeps', async (t) => {
  const { page, listed, text } = await open(t, mixed);
  const search = page.getByRole('searchbox');
  t.same(await listed(), ['broken', 'dubious', 'flaky', 'gemm_quick', 'gemm_slow', 'skips']);
  await search.fill('SLOW gemm');
  t.same(await listed(), ['gemm_slow']);
  await search.fill('.*');
  t.equal(await text('.empty:visible'), 'No test matches.');
  await search.fill('cold');
  t.same(await listed(), []);
  await page.getByLabel('Also in output').check();
  t.same(await listed(), ['flaky']);
  await page.getByRole('button', { name: 'Clear' }).click();
  for (const status of ['2 passed', '1 skipped']) await page.locator('.chip', { hasText: status }).click();
  await page.getByLabel('Order').selectOption('slowest');
  const shown = await listed();
  t.same(shown.toSorted(), ['gemm_quick', 'gemm_slow', 'skips']);
  const { tests } = readJson(mixed, 'summary.json').suites[0];
  const seconds = shown.map((wanted) => tests.find(({ name }) => name === wanted).seconds);
  t.equal(seconds[0], Math.max(...seconds));
  const linked = await open(t, mixed, { hash: new URL(page.url()).hash });
  t.same(await linked.listed(), shown);

  await page.locator('.counts button', { hasText: 'flaky' }).click();
  t.same(await listed(), ['flaky']);
  await page.getByRole('button', { name: 'Shard 2', exact: true }).click();
  const ran = readEvents(box.path('moved/a #2'), 'test-started').map(({ name }) => name);
  t.same(new Set(await listed()), new Set(ran));
});

t.test('the timeline shows imbalance, and answers the pointer and the keyboard', async (t) => {
  const out = await mergeOf(t, [
    [
      { name: 'first', seconds: 10 },
      { name: 'long', seconds: 80 },
      { name: 'beside', seconds: 45, lane: 2 },
    ],
    [{ name: 'short', seconds: 30 }],
  ]);
  const { page, text, texts, press, listed } = await open(t, out);
  t.equal(
    await text('.balance'),
    'Shard 1 took longest: 1m30s, which is 1.50× the mean of the 2 shards (1m).',
  );
  t.same(await texts('.lanes .gpu'), ['GPU 0', 'GPU 1', 'GPU 0']);
  t.same(await texts('.busy'), ['100% busy', '50% busy', '100% busy']);
  t.same(await texts('.longest .name'), ['long', 'beside', 'short', 'first']);

  const track = page.locator('.track').first();
  const { width } = await track.boundingBox();
  const bar = await page.locator('.track path').last().boundingBox();
  t.equal(Math.round((90 * bar.width) / width), 30, 'all shards share one scale');
  await track.click({ position: { x: width / 2, y: 5 } });
  t.equal(await text('dialog .name'), 'long');
  await press('Escape');
  await page.mouse.move(0, 0);

  await page.locator('.lanes').first().focus();
  await press('Home', 'ArrowRight');
  t.equal(await text('.tooltip > *'), 'long\npassed · 1m20s · from 10s · GPU 0');
  await press('ArrowDown', 'Enter');
  t.equal(await text('dialog[open] .name'), 'beside');
  await press('Escape', '/', 's', 'h');
  t.same(await listed(), ['short']);
  await page.locator('#tests summary').focus();
  await press('Enter');
  t.equal(
    await page.locator('#tests .detail').isVisible(),
    false,
    'Enter closes the only match, which was open',
  );
});

t.test("a run's own page puts parallel tests in rows of the whole allocation", async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  // Only a bar that fills enough of the run is named, so each lasts as long again as the run has so far.
  const linger = `sleep $(($(date +%s) - ${Math.floor(Date.now() / 1000)} + 1))`;
  const meet = (name, other) => ({
    name,
    sh: `touch $BOX/${name}; until test -e $BOX/${other}; do sleep 0.1; done; ${linger}`,
    TIMEOUT: PATIENCE_SECONDS,
  });
  box.payload('bin/blas', [meet('a', 'b'), meet('b', 'a')]);
  const { page, text } = await open(t, (await box.run(['--parallel', '2'])).out);
  t.match(await text('h1'), /^PASSED/);
  t.equal(await text('#failures, #problems, .flag'), '');
  t.equal(await text('.lanes .gpu'), 'all 2 GPUs');
  const [a, b] = await Promise.all((await page.locator('.bar-name').all()).map((bar) => bar.boundingBox()));
  t.ok(Math.abs(a.y - b.y) >= a.height);
});

t.test('an unproven merge says why, for each of its suites', async (t) => {
  const box = new Sandbox(t);
  const shards = ['a', 'b', 'c', 'd'].map((name) => [{ name }]);
  writeShards(box.path('shards/blas'), shards);
  writeShards(box.path('shards/fft'), [[{ name: 'a' }]], { component: 'fft', arch: 'gfx1100' });
  for (const shard of [3, 4]) rmSync(box.path(`shards/blas/${shard}`), { recursive: true });
  const killed = 'shards/blas/2/events.jsonl';
  box.write(killed, box.read(killed).replace(/\{"type":"test-finished".*/s, ''));
  const { page, text, texts, listed } = await open(t, (await box.run(['merge', 'shards'])).out);
  t.equal(await text('h1'), 'UNPROVEN 2 suites');
  t.match(
    await text('#problems'),
    /^Why this is unproven.*3\/4, 4\/4 are missing.*2\/4 was killed.*no result: c, d/,
  );
  t.same(await texts('#others .name'), ['b']);
  t.match(await text('#timeline .record'), /Shard 2.*killed.*\nShards 3–4missing/);
  t.same(await texts('#suites h3'), ['UNPROVEN blas (full, gfx942)', 'PASSED fft (full, gfx1100)']);
  await page.getByLabel('Suite or shard').selectOption({ label: 'blas (full, gfx942), shard 3' });
  t.same(await listed(), ['c']);
  t.match(await text('#tests .detail'), /--test cNothing ran: shard 3 left no record/);

  const nothing = await open(t, (await box.run(['merge', 'tmp'])).out);
  t.equal(await nothing.text('h1'), 'UNPROVEN No records');
  t.match(await nothing.text('#problems'), 'there is no record');
});

t.test('attempts of a shard, a rerun and notices', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/blas', [{ name: 'mends', sh: 'echo "on $TRY"; test $TRY = rerun' }]);
  for (const TRY of ['first', 'second']) await box.run([], { out: `all/${TRY}`, env: { TRY } });
  await box.run(['--rerun', 'all'], { out: 'all/rerun', env: { TRY: 'rerun' } });
  const { page, text, texts } = await open(t, (await box.run(['merge', 'all', '--strict'])).out);
  t.same(await texts('.about > :first-child'), ['Shard 1, run 1', 'Shard 1, run 2', 'Rerun']);
  t.same(await texts('.flag'), ['superseded']);
  t.match(await text('#notices'), '--strict was given');
  await page.locator('#failures .test > summary').click();
  await page.locator('#failures .execution').first().waitFor();
  t.same(await texts('#failures .execution .status'), ['failed', 'failed', 'passed']);
  await page.locator('#failures .execution summary .status').first().click();
  await page.getByText('on first').waitFor();
  t.same(await texts('#failures .output'), ['on first', 'on second']);
});

t.test('a further run of a shard and a rerun count on from the retries before them', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/blas', [{ name: 'broken', sh: 'exit 1' }]);
  await box.run(['--retries', '1'], { out: 'all/first' });
  await box.run([], { out: 'all/second' });
  await box.run(['--rerun', 'all', '--retries', '1'], { out: 'all/rerun' });
  const { text, texts } = await open(t, (await box.run(['merge', 'all'])).out, { hash: '#q=broken' });
  t.match(await text('#tests .why'), 'failed on all 5 attempts');
  t.match(await texts('#tests .execution .what'), [
    /^Attempt 1 .* Shard 1, run 1 on/,
    /^Attempt 2 .* Shard 1, run 1 on/,
    /^Attempt 3 .* Shard 1, run 2 on/,
    /^Attempt 4 .* Rerun on/,
    /^Attempt 5 .* Rerun on/,
  ]);
});

t.test('slices and their GoogleTest cases', async (t) => {
  const slice = (index, failed) => ({
    ...{ name: 'suite', slice: { index, total: 2 }, status: failed > 0 ? 'failed' : 'passed' },
    cases: { ran: 1000, passed: 999 - failed, skipped: 1, failed },
  });
  const { text, texts } = await open(t, await mergeOf(t, [[slice(0, 0)], [slice(1, 3)]]), {
    hash: '#q=suite',
  });
  t.equal(await text('#tests .test > summary .where'), '2 slices');
  t.match(await text('#tests .test > summary .why'), '2000 cases: 1995 passed, 3 failed, 2 skipped');
  t.same(await texts('#tests .part > summary .what'), [
    'Slice 2/2 1000 cases: 996 passed, 3 failed, 1 skipped',
    'Slice 1/2 1000 cases: 999 passed, 1 skipped',
  ]);
  t.match(await text('#failures code'), /--shard 2\/2 --test suite$/);
  t.equal(
    await text('.unlisted'),
    'This page lacks 2000 cases that ran. No file beside the records lists them.',
  );
});

t.test('names and output full of HTML stay text, and fit a narrow window', async (t) => {
  const box = new Sandbox(t);
  const name = `</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>"'&lt;${'W'.repeat(200)}`;
  box.write('output', `${name}\n\x1b[31mred\x1b[0m \x07\u202e</pre><style>*{display:none}</style>`);
  box.payload('bin/blas', [{ name, sh: 'cat $BOX/output; sleep 0.3; exit 1' }, 'other']);
  const { out } = await box.run();
  const { page, text, listed, complaints } = await open(t, out, { viewport: { width: 360, height: 700 } });
  t.same(await listed(), [name, 'other']);
  t.equal(await text('#failures pre'), `${name}\nred \\x07\\u202e</pre><style>*{display:none}</style>`);
  await page.getByRole('searchbox').fill('<img src=x');
  t.same(await listed(), [name]);
  await page.locator('.track path.bad').click();
  t.equal(await text('dialog .name'), name);
  t.equal(await page.locator('body :is(img, script, style)').count(), 0);
  t.equal(await page.evaluate('document.documentElement.scrollWidth'), 360);
  t.same(complaints, []);

  const plain = await open(t, out, { javaScriptEnabled: false });
  t.equal(await plain.text('h1'), 'FAILED: 2 tests: 1 passed, 1 failed');
  t.equal(await plain.text('li'), `${name}: it exited with code 1`);
});

t.test("a record's path for a log cannot make a link to anywhere else", async (t) => {
  const box = new Sandbox(t);
  writeShards(box.dir, [[{ name: 'a', status: 'failed', log: 'javascript:alert(1)//\ud800?#' }]]);
  await box.run(['merge', '1'], { out: '1' });
  const { page } = await open(t, box.path('1'));
  t.equal(
    await page.locator('#failures .example a').getAttribute('href'),
    'javascript%3Aalert(1)/%EF%BF%BD%3F%23',
  );
});

t.test('the theme follows the system until it is switched', async (t) => {
  const { page } = await open(t, mixed, { colorScheme: 'dark' });
  const isDark = async () =>
    /^rgb\(\d\d,/.test(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
  t.equal(await isDark(), true);
  await page.getByRole('button', { name: 'Light theme' }).press('Enter');
  t.equal(await isDark(), false);
});

t.test('50,000 tests keep the document small, and the page says what it left out', async (t) => {
  const failure = { status: 'failed', output: '"\t\\\n'.repeat(400) };
  const shards = Array.from({ length: 10 }, (_, shard) =>
    Array.from({ length: 5000 }, (_, index) => ({
      ...{ name: `t${shard}_${index}`, lane: (index % 8) + 1 },
      ...(index < 500 && failure),
    })),
  );
  const { page, text, listed } = await open(t, await mergeOf(t, shards));
  t.match(await text('#notices'), /only the last lines of \d+ outputs and leaves out \d+ outputs/);
  t.ok((await page.locator('*').count()) < 5000);
  t.ok(await page.getByLabel('Compact').isChecked());
  await page.locator('#tests .more').press('Enter');
  t.equal((await listed()).length, 120);
  t.equal(await page.locator('summary:focus .name').textContent(), (await listed())[20]);
  await page.getByRole('searchbox').fill('t9_4999');
  t.same(await listed(), ['t9_4999']);
  await page.getByRole('searchbox').fill('t9_99');
  await page.locator('#tests summary').first().click();
  t.match(await page.locator('#tests .cut').textContent(), 'leaves this output out');
});
