// Causes and cases in report.html, in Chromium.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { launchChromium, openPage } from '../support/browser.js';
import { casesOf, writePage } from '../support/htmlRecords.js';

const browser = await launchChromium();
t.teardown(() => browser.close());

const noKernel = {
  message: 'no kernel image <img src=x>',
  diagnosis: { kind: 'no-kernel-image', summary: 'no code', line: 'no kernel image', advice: 'run doctor' },
};
const wrong = { message: 'off by 0.5', diagnosis: { kind: 'assertion', summary: 'a wrong number' } };

/** Case N of 100,000, on two shards. That with an even number is the first shard's. */
function gridCase(n) {
  const name = `quick/${n % 1000 < 400 ? 'gemm' : 'trsm'}.${n < 301 ? 'f8' : 'f32'}_${n}`;
  if (n < 301) return { name, status: 'failed', seconds: 0.01, ...noKernel };
  if (n === 99_998) return { name, status: 'crashed', seconds: 2, message: 'it aborted' };
  if (n === 40_404 || n === 50_001) return { name, status: 'failed', seconds: 0.01, ...wrong };
  return { name, status: n === 777 ? 'skipped' : 'passed', seconds: n === 88_888 ? 1.25 : 0.004 };
}

const slice = (index) => ({
  ...{
    name: 'grid',
    slice: { index, total: 2 },
    seconds: 100,
    lane: 3,
    output: `output of slice ${index + 1}`,
  },
  ...{ command: ['./grid'], workingDirectory: '/opt', end: 'clean' },
  everyCase: Array.from({ length: 50_000 }, (_, n) => gridCase(2 * n + index)),
});
const retry = {
  ...{
    ...slice(1),
    attempt: 2,
    portion: { reason: 'retry', namesFile: 'retry.jsonl' },
    log: 'logs/retry.log',
    seconds: 50,
    output: 'output of the retry',
  },
  everyCase: slice(1)
    .everyCase.filter(({ status }) => status === 'failed')
    .map((own) => (own.name.endsWith('_50001') ? { name: own.name, status: 'passed', seconds: 0 } : own)),
};
const grid = writePage(t, [
  [slice(0)],
  [{ ...slice(1), skips: [{ reason: 'no such unit', count: 1 }] }, retry],
]);
const rowsIn = async ({ page }, scope) =>
  page
    .locator(`${scope} .case`)
    .evaluateAll((rows) =>
      rows.map((row) =>
        ['.status', '.case-name', '.time'].map((part) => row.querySelector(part).textContent).join(' '),
      ),
    );

t.test('the page opens on the counts of cases, and on a block for each cause', async (t) => {
  const { page, text, texts } = await openPage(t, browser, grid);
  t.ok(statSync(join(grid, 'report.html')).size < 1024 * 1024, 'under 1 MiB');
  t.same(await texts('.counts.cases > :is(b, button)'), [
    '100000 cases',
    '1 crashed',
    '302 failed',
    '1 flaky',
    '99695 passed',
    '1 skipped',
  ]);
  t.match(await texts('.cause > summary b'), [
    /^1 case.*crashed/,
    /^301 cases.*: no code$/,
    /^1 case.*: a wrong number$/,
  ]);
  t.match(await text('.trait'), /f8: 301 of 301$/);
  t.same(await texts('#others .case-name:visible'), ['quick/gemm.f32_50001']);
  t.equal(await text('#others .skip:visible .what'), '1 case: no such unit');

  const block = page.locator('.cause').nth(1);
  t.equal(await block.locator('.quote').textContent(), noKernel.message);
  t.equal(await block.locator('.advice').textContent(), 'Try: run doctor');
  for (const [name, command] of [
    ['Reproduce', /^rocm-ctest .* --shard 1\/1 --test grid --case quick\/gemm.f8_0$/],
    ['On GPU 2 of node-1', /^env -u HIP_VISIBLE_DEVICES .* ROCR_VISIBLE_DEVICES=2 rocm-ctest .*gemm.f8_0$/],
    ['After other cases', /--shard 1\/2 --test grid$/],
    ['What ctest started', /^cd \/opt && .\/grid$/],
  ]) {
    await block.getByRole('button', { name }).click();
    t.match(await block.locator('code').textContent(), command, name);
  }
  await block.getByText(/^All 301 cases/).click();
  t.equal(await block.locator('.more').textContent(), 'Show 100 more of 291');
});

t.test('any case can be looked up, and has to match every word by itself', async (t) => {
  const opened = await openPage(t, browser, grid);
  const { page, text, listed } = opened;
  const find = async (words) => {
    await page.getByRole('searchbox').fill(words);
    return rowsIn(opened, '#cases');
  };
  t.same(await find('88888'), ['passed quick/trsm.f32_88888 1.25s']);
  t.equal(await text('.empty:visible'), '');
  t.same(await find('f32_777 skipped'), ['skipped quick/trsm.f32_777 4ms']);
  t.same(await find('50001'), ['flaky quick/gemm.f32_50001 10ms'], 'a case that ran twice is there once');
  t.same(await find('trsm 40404'), ['failed quick/trsm.f32_40404 10ms']);
  t.match(await text('#cases code'), /--case quick\/trsm.f32_40404$/);
  t.same([await find('gemm 40404'), await listed()], [[], []]);
  t.equal(await text('.empty:visible'), 'No test or case matches.');
  t.equal(await text('.unlisted'), '');
  t.same(await find('"by 0.5" trsm'), []);
  await page.getByLabel('Also in output').check();
  t.same(await rowsIn(opened, '#cases'), ['failed quick/trsm.f32_40404 10ms']);
});

t.test("a row counts the whole test, and a shard's filter only that shard", async (t) => {
  const { page, text, texts } = await openPage(t, browser, grid);
  t.equal(
    await text('#tests .why'),
    ' 100000 cases: 99695 passed, 1 crashed, 302 failed, 1 flaky, 1 skipped',
  );
  t.equal(await text('#tests .time'), '4m10s');
  t.notMatch(await text('header, main'), /\d,\d{3}/, 'no number on the page has another format');
  await page.getByRole('button', { name: 'Shard 2', exact: true }).click();
  t.same(await texts('#tests .chip'), ['0 crashed', '1 failed']);
  t.same(await texts('#cases .chip'), ['0 crashed', '150 failed', '1 flaky', '49848 passed', '1 skipped']);
  t.same(await texts('#tests .test > summary :is(.status, .why, .time)'), [
    'failed',
    ' 50000 cases: 49848 passed, 150 failed, 1 flaky, 1 skipped',
    '2m30s',
  ]);
});

t.test('a bar opens its own execution', async (t) => {
  const { page, text, texts, press } = await openPage(t, browser, grid);
  const track = page.locator('.track').last();
  const { width } = await track.boundingBox();
  for (const [share, title, output] of [
    [0.3, 'Attempt 1', 'output of slice 2'],
    [0.9, 'Attempt 2', 'output of the retry'],
  ]) {
    await track.click({ position: { x: share * width, y: 5 } });
    t.match(await text('dialog[open] .top .line'), new RegExp(`^failedgrid ${title} .*Shard 2 on node-2`));
    t.same(await texts('dialog[open] .output'), [output]);
    t.notOk((await texts('dialog[open] .case .status')).includes('crashed'));
    await press('Escape');
  }
});

t.test('a bar lists the cases that failed in it first, with their own message and command', async (t) => {
  const result = (name, status, message) => ({ name, status, seconds: 0.01, message });
  const run = (lane, everyCase, fields) => ({ name: 'grid', lane, everyCase, ...fields });
  const folder = writePage(t, [
    [
      run(1, [
        ...casesOf('Ok', 2),
        result('Always', 'failed', 'off by 1'),
        result('Worsens', 'failed', 'off by 2'),
        result('Flaky', 'failed', 'off by 3'),
      ]),
      run(
        2,
        [result('Always', 'failed', 'off by 4'), result('Flaky', 'passed'), result('Worsens', 'crashed')],
        { attempt: 2, portion: { reason: 'retry', namesFile: 'retry.jsonl' }, log: 'logs/retry.log' },
      ),
    ],
  ]);
  const opened = await openPage(t, browser, folder);
  const { page, text, press } = opened;
  const listIn = async (scope) => (await rowsIn(opened, scope)).map((row) => row.replace(' 10ms', ''));
  await page.locator('.track').first().click();
  t.same(await listIn('dialog[open]'), [
    'failed Flaky',
    'failed Always',
    'failed Worsens',
    'passed Ok.c0',
    'passed Ok.c1',
  ]);
  t.match(await text('dialog[open] .case .why'), /^ flaky: it failed on 1 of 2 attempts/);
  const always = page.locator('dialog[open] .case', { hasText: 'Always' });
  await always.locator('.status').click();
  t.equal(await always.locator('.quote').textContent(), 'off by 1');
  await always.getByRole('button', { name: 'On GPU 0' }).click();
  t.match(await always.locator('code').textContent(), /DEVICES=0 .* --case Always$/);
  t.match(await always.locator('a').getAttribute('href'), /grid\.log$/);
  t.equal(await text('dialog[open] .cut'), '');
  await press('Escape');
  await page.locator('.track').last().click();
  t.same(await listIn('dialog[open]'), ['crashed Worsens', 'failed Always', 'passed Flaky']);
  const once = ['crashed Worsens', 'failed Always', 'flaky Flaky', 'passed Ok.c0', 'passed Ok.c1'];
  t.same(await listIn('#cases'), once);
  t.equal(await text('.unlisted'), '');
});

t.test('the bars of a retired GPU list their failures, which the lookup does not count', async (t) => {
  const failed = { name: 'grid', everyCase: casesOf('A', 1, 'failed') };
  const tests = [
    { ...failed, voided: true },
    { ...failed, check: true, log: 'logs/check.log' },
    { name: 'grid', lane: 2, everyCase: casesOf('A', 1), log: 'logs/again.log' },
  ];
  const retired = { index: 0, evidence: 'a passing test failed on it' };
  const opened = await openPage(t, browser, writePage(t, [tests], { retired }));
  t.same(await rowsIn(opened, '#cases'), ['passed A.c0 10ms']);
  for (const [key, kind] of [
    ['Home', 'void'],
    ['End', 'check'],
  ]) {
    await opened.page.locator('.lanes').focus();
    await opened.press(key, 'Enter');
    t.equal(await opened.text('dialog[open] .top .status'), kind);
    t.same(await rowsIn(opened, 'dialog[open]'), ['failed A.c0 10ms']);
    await opened.press('Escape');
  }
});

t.test('a bar says how many of its failures the page has no room for', async (t) => {
  const failures = casesOf('Grid'.repeat(250), 10_000, 'failed', wrong);
  const retry = { attempt: 2, lane: 2, portion: { reason: 'retry', namesFile: 'retry.jsonl' } };
  const first = { name: 'grid', everyCase: [...failures, ...casesOf('Ok', 5)] };
  const folder = writePage(t, [[first, { name: 'grid', everyCase: failures, ...retry }]]);
  const { page, text, texts } = await openPage(t, browser, folder);
  t.same(await texts('#cases .chip'), ['10000 failed', '5 passed'], 'the lookup loses nothing');
  t.equal(await text('.unlisted'), '');
  await page.locator('.track').first().click();
  const [lacking] = /\d+(?= failed cases to the log)/.exec(await text('dialog[open] .cut'));
  t.equal(await text('dialog[open] .more:visible'), `Show 100 more of ${10_005 - 10 - lacking}`);
  await page.locator('dialog[open] .case .status').first().click();
  t.match(await page.locator('dialog[open] .case code').textContent(), /--case Grid/);
});

t.test('where cases are too many, the failures stay and the files of the others are linked', async (t) => {
  const everyCase = [...casesOf('Grid'.repeat(250), 30_000), ...casesOf('Late', 2, 'failed', wrong)];
  const folder = writePage(t, [[{ name: 'grid', everyCase, unreached: { count: 1200 } }]]);
  const opened = await openPage(t, browser, folder, { hash: '#q=late' });
  const { page, text } = opened;
  t.same(await rowsIn(opened, '#cases'), ['failed Late.c0 10ms', 'failed Late.c1 10ms']);
  await page.getByRole('searchbox').fill('grid.c');
  const listed = Number.parseInt(await text('#cases [role=status]'));
  t.ok(listed > 20_000 && listed < 30_000);
  t.match(await text('.unlisted'), /^1200 cases had no result/);
  t.match(await text('.unlisted'), `lacks ${30_000 - listed} cases that ran`);
  const href = await page.locator('.unlisted a').evaluate((link) => link.href);
  t.match(readFileSync(fileURLToPath(href), 'utf8'), 'Grid.c29999"');
});

t.test(
  'known failures show at once however many causes there are, and like tests share a block',
  async (t) => {
    const own = Array.from({ length: 30 }, (_, n) => ({ name: `own${n}`, status: 'failed' }));
    const alike = ['a', 'b', 'c'].map((name) => ({ name, status: 'failed', diagnosis: noKernel.diagnosis }));
    const known = { name: 'grid', everyCase: [...casesOf('Ok', 2), ...casesOf('Known', 1, 'failed')] };
    const header = { knownFailures: [{ case: 'Known.c0', reason: 'issue 7', source: 'known.yaml:3' }] };
    const { page, text, texts } = await openPage(
      t,
      browser,
      writePage(t, [[...own, ...alike, known]], { header }),
    );
    t.match(await text('#others .case:visible'), /^known failureKnown.c0 .*issue 7/);
    t.equal((await texts('.cause > summary b'))[0], '3 tests: no code');
    t.same(await texts('.cause :is(.quote, .advice)'), ['no kernel image', 'Try: run doctor']);
    await page.getByText('All 3 tests').click();
    await page.locator('.members .test').first().waitFor();
    t.same(await texts('.members .name'), ['a', 'b', 'c']);
  },
);
