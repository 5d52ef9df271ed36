// The controls of report.html in Chromium: search, timeline, theme and address.
import t from 'tap';
import { launchChromium, openPage } from '../support/browser.js';
import { casesOf, writePage } from '../support/htmlRecords.js';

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
  const { page } = await openPage(t, browser, own);
  await page.evaluate('new Promise(requestAnimationFrame)');
  const line = await page.locator('#failures .output .alarm').boundingBox();
  const box = await page.locator('#failures .output').boundingBox();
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
    await page.locator('#tests').getByText(tally, { exact: true }).waitFor({ timeout: 10_000 });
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

t.test('a failure opens on its cases, each with its message and its command, also for its GPU', async (t) => {
  const message = '<img src=x> is off by 0.5';
  const everyCase = [...casesOf('Ok', 3), ...casesOf('Bad', 30, 'failed', { message })];
  const test = {
    name: 'blas',
    lane: 3,
    everyCase,
    unreached: { count: 1200 },
    command: ['./blas'],
    workingDirectory: '/opt',
  };
  const { page, text, texts } = await openPage(t, browser, writePage(t, [[test]]));
  t.match(await text('header p'), '1,233 GoogleTest cases (30 failed, 1,200 never ran)');
  t.equal(await text('#failures .started'), 'cd /opt && ./blas');
  t.equal((await texts('#failures .case-name')).length, 10);
  t.equal(await text('#failures .case .quote'), message);
  t.match(await texts('#failures code'), [/^rocm-ctest .* --test blas --case Bad.c0$/, /--test blas$/]);
  await page.locator('#failures .case').getByLabel('On GPU 2 of node-1').check();
  t.match(
    await text('#failures .case code'),
    /^env -u HIP_VISIBLE_DEVICES .* ROCR_VISIBLE_DEVICES=2 rocm-ctest /,
  );
  await page.getByRole('searchbox').fill('bad.c27');
  t.same(await texts('#tests .case[open] .match'), ['Bad.c27']);
});

t.test('like failures share a row, and a retired GPU is named and its results are void', async (t) => {
  const diagnosis = {
    kind: 'no-device',
    summary: 'no GPU was visible',
    line: 'hipErrorNoDevice',
    advice: 'run doctor',
  };
  const tests = [
    { name: 'moved', lane: 2, status: 'failed', voided: true },
    { name: 'moved', lane: 2, status: 'failed', check: true },
    { name: 'odd', status: 'crashed' },
    { name: 'moved' },
    ...['a', 'b', 'c'].map((name) => ({ name, status: 'failed', diagnosis })),
  ];
  const retired = { index: 1, pci: '0000:c1:00.0', evidence: 'a control failed there' };
  const { page, text, texts } = await openPage(t, browser, writePage(t, [tests], { retired }));
  t.match(await text('#alerts'), 'GPU 1 of node-1 (PCI 0000:c1:00.0) was retired');
  t.equal(await text('.busy.flag'), 'retired');
  t.equal(await page.locator('.track').last().locator('path.bad').count(), 0);
  t.same(await texts('#failures .name'), ['odd']);
  await page.getByText('3 tests: no GPU was visible').click();
  await page.locator('.group .evidence').waitFor();
  t.same(await texts('.group .name'), ['a', 'b', 'c']);
  t.same(await texts('.group :is(.evidence, .advice)'), ['hipErrorNoDevice', 'Try: run doctor']);
  await page.getByRole('searchbox').fill('moved');
  t.same(await texts('#tests .execution .status'), ['void', 'passed', 'check']);
});
