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
