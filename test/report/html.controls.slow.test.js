// The controls of report.html in Chromium: search, timeline, theme and address.
import t from 'tap';
import { launchChromium, openPage } from '../support/browser.js';
import { writePage } from '../support/htmlRecords.js';

const browser = await launchChromium();
t.teardown(() => browser.close());

const lines = (from, to) => Array.from({ length: to - from }, (_, n) => `line ${from + n}\n`).join('');
const folder = writePage(t, [
  [
    { name: 'quiet' },
    {
      name: 'loud',
      status: 'failed',
      cause: 'it broke',
      output: `${lines(0, 100)}lost the needle here\n${lines(100, 200)}`,
    },
    { name: 'other', status: 'timeout', cause: 'too slow', output: 'here the needle is lost\n' },
  ],
  [{ name: 'far' }],
]);

t.test('a search in output says what it left out, and goes to the match', async (t) => {
  const { page, text, texts, listed } = await openPage(t, browser, folder);
  await page.getByLabel('Also in output').check();
  t.match(await text('.unsearched'), /2 passed tests.*middle of long logs.*shards\/1\/logs.*shards\/2\/logs/);
  await page.getByRole('searchbox').fill('the needle lost');
  t.same(await listed(), ['other', 'loud']);
  await page.getByRole('searchbox').fill('"lost the needle"');
  t.same(await listed(), ['loud']);
  t.same(await texts('#tests .output .match'), ['lost the needle']);
  await page.evaluate('new Promise(requestAnimationFrame)');
  const match = await page.locator('#tests .output .match').boundingBox();
  const output = await page.locator('#tests .output').boundingBox();
  t.ok(match.y >= output.y && match.y + match.height <= output.y + output.height, 'the match is in view');
  await page.setViewportSize({ width: 1200, height: 200 });
  await page.getByRole('searchbox').press('Enter');
  const { y } = await page.locator('#tests .output .match').boundingBox();
  t.ok(y > 0 && y < 200, 'Enter brings it into a small window');
});

t.test('output opens at the line that shows the cause', async (t) => {
  const diagnosis = { kind: 'no-kernel-image', summary: 'no code', line: 'invalid device function' };
  const output = `${lines(0, 100)}${diagnosis.line}\n${lines(100, 200)}`;
  const own = writePage(t, [[{ name: 'deep', status: 'failed', diagnosis, output }]]);
  const { page } = await openPage(t, browser, own, { hash: '#q=deep' });
  await page.evaluate('new Promise(requestAnimationFrame)');
  const line = await page.locator('#tests .output .alarm').boundingBox();
  const box = await page.locator('#tests .output').boundingBox();
  t.ok(line.y >= box.y && line.y + line.height <= box.y + box.height);
});

t.test('the search covers all that a row shows', async (t) => {
  const { page, listed } = await openPage(t, browser, folder);
  for (const [words, name] of [
    ['broke', 'loud'],
    ['"timed out"', 'other'],
    ['"shard 2"', 'far'],
  ]) {
    await page.getByRole('searchbox').fill(words);
    t.same(await listed(), [name], words);
  }
});

t.test('a thin red mark takes the click, and the keyboard keeps its place', async (t) => {
  const thin = writePage(t, [
    [
      { name: 'before', seconds: 500 },
      { name: 'thin', status: 'failed', seconds: 0.01 },
      { name: 'after', seconds: 400 },
      { name: 'last', seconds: 100 },
    ],
  ]);
  const { page, text, press } = await openPage(t, browser, thin);
  const { width } = await page.locator('.track').boundingBox();
  for (const [offset, name] of [
    [-1, 'thin'],
    [1, 'thin'],
    [20, 'after'],
  ]) {
    await page.locator('.track').click({ position: { x: width / 2 + offset, y: 5 } });
    t.equal(await text('dialog[open] .name'), name);
    await press('Escape');
  }
  await page.mouse.move(0, 0);
  await page.locator('.lanes').focus();
  await press('End', 'Enter', 'Escape');
  t.equal(await text('.tooltip .name'), 'last');
  await press('ArrowLeft');
  t.equal(await text('.tooltip .name'), 'after');
});

t.test('bars of a serial lane neither overlap nor pass the end of their shard', async (t) => {
  // A busy runner notes a start late, while ctest measures the whole duration.
  const late = ['a', 'b', 'c'].map((name) => ({ name, seconds: 10, notedSeconds: 9 }));
  const { page } = await openPage(t, browser, writePage(t, [late]));
  const [a, b, c] = await Promise.all((await page.locator('.bar-name').all()).map((x) => x.boundingBox()));
  const shard = await page.locator('.extent').boundingBox();
  t.same([b.y, c.y], [a.y, a.y]);
  for (const [bar, limit] of [
    [a, b.x],
    [b, c.x],
    [c, shard.x + shard.width],
  ])
    t.ok(bar.x + bar.width <= limit + 0.1);
});

t.test('the slowest tests count every attempt, and show where long names differ', async (t) => {
  const long = (end) => `${'rocblas_gemm_strided_batched_'.repeat(5)}${end}`;
  const tries = [1, 2, 3].map((attempt) => ({ name: long('f16'), status: 'failed', seconds: 10, attempt }));
  const slow = writePage(t, [[...tries, { name: long('f32'), seconds: 20 }]]);
  const { page, texts } = await openPage(t, browser, slow);
  t.same(await texts('#tests .time'), ['30s', '20s'], 'a test has one duration');
  t.same(await texts('.longest .name'), [long('f16'), long('f32')]);
  t.same(await texts('.longest .time'), ['30s', '20s']);
  const cut = (all) => all.some((node) => node.scrollWidth > node.clientWidth);
  t.equal(await page.locator('.longest .what').evaluateAll(cut), false);
});

t.test('the theme outlasts a reload', async (t) => {
  const { page } = await openPage(t, browser, folder, { colorScheme: 'light' });
  await page.getByRole('button', { name: 'Dark theme' }).click();
  await page.reload();
  t.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
});

t.test('Back undoes a filter, and a typed word is one step', async (t) => {
  const { page, listed } = await openPage(t, browser, folder);
  await page.locator('.counts button', { hasText: 'passed' }).click();
  await page.getByRole('searchbox').pressSequentially('far');
  for (const [tally, names] of [
    ['2 of 4 tests', ['far', 'quiet']],
    ['4 tests', ['other', 'loud', 'far', 'quiet']],
  ]) {
    await page.goBack();
    await page.locator('#tests').getByText(tally, { exact: true }).waitFor();
    t.same(await listed(), names);
  }
});

t.test('a filter in the address shows even if it matches nothing', async (t) => {
  const hash = '#status=crashed&status=bogus&in=1/9';
  const { page, texts, listed } = await openPage(t, browser, folder, { hash });
  t.same(await texts('.chip[aria-pressed=true]'), ['0 crashed', '0 bogus']);
  t.same(await texts('[aria-label="Suite or shard"] :checked'), ['1/9 (not in this report)']);
  await page.getByLabel('Suite or shard').selectOption('');
  for (const name of ['0 crashed', '0 bogus']) await page.getByRole('button', { name }).click();
  t.equal((await listed()).length, 4);
});

t.test('Back closes a dialog and keeps the filter, and a closed dialog leaves no step', async (t) => {
  const { page, listed, press } = await openPage(t, browser, folder);
  await page.locator('.counts button', { hasText: 'passed' }).click();
  const openDialog = async () => {
    await page.locator('.longest button').first().click();
    await page.locator('dialog[open]').waitFor();
  };
  await openDialog();
  await page.goBack();
  await page.locator('dialog').waitFor({ state: 'detached' });
  t.same(await listed(), ['far', 'quiet']);

  await openDialog();
  await press('Escape', '/', 'f');
  await page.waitForURL(/q=f/);
  for (const tally of ['2 of 4 tests', '4 tests']) {
    await page.goBack();
    await page.locator('#tests').getByText(tally, { exact: true }).waitFor();
  }
});

t.test("a retired GPU's warning names its shard and its error, and its results are void", async (t) => {
  const diagnosis = { kind: 'gpu-hang', summary: 'the GPU hung', line: 'HW Exception by GPU node-2' };
  const tests = [
    { name: 'moved', lane: 2, status: 'failed', voided: true },
    { name: 'moved', lane: 2, status: 'failed', check: true, diagnosis },
    { name: 'moved', seconds: 3 },
  ];
  const retired = { index: 1, pci: '0000:c1:00.0', evidence: 'a control failed there' };
  const { page, text, texts } = await openPage(
    t,
    browser,
    writePage(t, [[{ name: 'a' }], tests], { retired }),
  );
  t.equal(
    await text('#alerts p'),
    'GPU 1 of node-2 (PCI 0000:c1:00.0) was retired in shard 2/2: a control failed there. Its last error: HW Exception by GPU node-2',
  );
  t.equal(await text('.busy.flag'), 'retired');
  t.equal(await page.locator('path.bad, #failures').count(), 0);
  await page.getByRole('searchbox').fill('moved');
  t.same(await texts('#tests .execution .status'), ['void', 'passed', 'check']);
});
