// report.html as a file. html.slow.test.js opens it in a browser.
import { createHash } from 'node:crypto';
import { inflateSync } from 'node:zlib';
import t from 'tap';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { CASES_ID, DATA_ID, TESTS_ID } from '../../dist/report/html/data.js';
import { HTML_MARK, renderHtml } from '../../dist/report/html/render.js';
import { casesOf, writeShards } from '../support/htmlRecords.js';
import { Sandbox } from '../support/sandbox.js';

const MiB = 1024 * 1024;

function render(t, shards) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), shards);
  return renderHtml(mergeRecords([box.path('shards')]), box.path('report'));
}

const readJson = (html, id) => JSON.parse(new RegExp(`id="${id}">([^<]*)</script>`).exec(html)[1]);
const readBlocks = (html, id) =>
  readJson(html, id).flatMap((block) => JSON.parse(inflateSync(Buffer.from(block, 'base64'))));
const firstExecutions = (html) => readBlocks(html, TESTS_ID).map(({ parts }) => parts[0].executions[0]);
const failing = (amount, output) =>
  Array.from({ length: amount }, (_, index) => ({ name: `t${index}`, status: 'failed', output }));

t.test('the command and the library write the same page, which bears the mark', async (t) => {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), [[{ name: 'a' }], failing(1, 'wrong')]);
  await box.run(['merge', box.path('shards')], { out: 'report' });
  const html = box.read('report/report.html');
  t.equal(html, renderHtml(mergeRecords([box.path('shards')]), box.path('report')));
  t.ok(html.slice(0, 1024).includes(HTML_MARK));
  t.match(html, '<title>FAILED: 2 tests: 1 passed, 1 failed - rocm-ctest</title>');
});

t.test('the policy allows the script and styles of the page, and nothing from outside', async (t) => {
  const html = render(t, [[{ name: 'a' }]]);
  const hashOf = (tag) =>
    createHash('sha256')
      .update(new RegExp(`<${tag}>(.*?)</${tag}>`, 's').exec(html)[1])
      .digest('base64');
  t.same(/Content-Security-Policy" content="([^"]*)"/.exec(html)[1].split('; '), [
    "default-src 'none'",
    `script-src 'sha256-${hashOf('script')}'`,
    `style-src 'sha256-${hashOf('style')}'`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ]);
});

t.test('names and output add no markup and no control bytes, and lose nothing', async (t) => {
  const text = '</script><!--<script><b>\0\x1b[2J\ud800&amp;$&';
  const page = (words) => render(t, [[{ name: words, status: 'failed', cause: words, output: words }]]);
  const html = page(text);
  t.equal(html.split('<').length, page('plain').split('<').length);
  t.notMatch(html, /[\0-\x08\x0b-\x1f]/);
  t.ok(html.isWellFormed());
  t.equal(readBlocks(html, TESTS_ID)[0].name, text.replace('\0\x1b', '\\x00\\x1b'));
  t.equal(firstExecutions(html)[0].output, text);
});

for (const [kind, line] of [
  ['plain', 'expected 1, got 2\n'],
  ['escaped', '<<<<<<<<\x01\x01\x01\x01€€€€€\n'],
]) {
  t.test(`thousands of long ${kind} outputs give a page of bounded size`, async (t) => {
    const html = render(t, [failing(3000, `${line.repeat(900)}the end`)]);
    const size = Buffer.byteLength(JSON.stringify(firstExecutions(html).map(({ output }) => output)));
    t.ok(size < 8.1 * MiB, `${size} bytes of output`);
    t.ok(html.length < 2 * MiB, `${html.length} characters in all`);
    const kept = firstExecutions(html);
    const amountOf = (cut) => kept.filter((notes) => notes.cut === cut).length;
    t.same(readJson(html, DATA_ID).outputs, {
      shortened: amountOf('shortened'),
      dropped: amountOf('dropped'),
    });
    t.equal(kept[0].output, `${line.repeat(900)}the end`);
    t.match(kept.find(({ cut }) => cut === 'shortened').output, new RegExp(`^(${line})+the end$`));
    t.equal(amountOf('dropped') > 0, kind === 'escaped');
  });
}

t.test("a failure's output gets room before that of skipped tests, also of another suite", async (t) => {
  const box = new Sandbox(t);
  const output = 'x'.repeat(16_000);
  const skipped = failing(300, output).map((test) => ({ ...test, status: 'skipped' }));
  writeShards(box.path('a'), [skipped], { component: 'a' });
  writeShards(box.path('z'), [failing(1, `${output}!`)], { component: 'z' });
  const html = renderHtml(mergeRecords([box.path('a'), box.path('z')]), box.dir);
  t.equal(firstExecutions(html)[0].output, `${output}!`);
  t.ok(readJson(html, DATA_ID).outputs.shortened > 0);
});

t.test('the summary for readers without scripts is bounded', async (t) => {
  const [plain] = /<main class="plain">.*<\/main>/s.exec(render(t, [failing(60)]));
  t.match(plain, '<li>t0: failed</li>');
  t.match(plain, '<li>and 10 more</li>');
});

t.test('a cause of 60,000 cases leaves room for the details of a rare one', async (t) => {
  const cause = (summary) => ({ message: summary, diagnosis: { kind: 'out-of-memory', summary } });
  const everyCase = [
    ...casesOf('Common', 60_000, 'failed', cause('often')),
    ...casesOf('Rare', 30, 'failed', cause('seldom')),
  ];
  const cases = readBlocks(render(t, [[{ name: 'grid', everyCase }]]), CASES_ID);
  const detailed = (lead) =>
    cases.filter(([, , , name, { details }]) => name.startsWith(lead) && details).length;
  t.equal(cases.length, 60_030);
  t.equal(detailed('Rare'), 30);
  t.ok(detailed('Common') > 2000 && detailed('Common') < 20_000, `${detailed('Common')} of the common`);
});

t.test('the processes of one attempt share its number, and the others say what they are', async (t) => {
  const titles = (...executions) => {
    const html = render(t, [executions.map((own) => ({ name: 'a', status: 'failed', ...own }))]);
    return readBlocks(html, TESTS_ID)[0].parts[0].executions.map(({ title }) => title);
  };
  const portion = (reason, namesFile = `${reason}.jsonl`) => ({ portion: { reason, namesFile } });
  const half = (index) => ({ portion: { reason: 'balance', slice: { index, total: 2 } } });
  t.same(
    titles(
      half(0),
      half(1),
      { ...portion('retry'), check: true },
      portion('resume'),
      { ...portion('retry', 'one.jsonl'), attempt: 2 },
      { ...portion('retry', 'other.jsonl'), attempt: 2 },
      { ...portion('confirm'), attempt: 2 },
    ),
    [
      'Attempt 1',
      'Attempt 1',
      'GPU check',
      'Attempt 1, resumed',
      'Attempt 2',
      'Attempt 2',
      'Attempt 2, confirming provisional passes',
    ],
  );
  t.same(titles({}, portion('resume'), { check: true }), [undefined, 'Resumed', 'GPU check']);
  t.same(titles({ round: 1 }, { round: 1, ...portion('resume') }, { round: 2 }), [
    'Round 1',
    'Round 1, resumed',
    'Round 2',
  ]);
});

t.test('cases that fail on purpose count as expected failures, as on the console', async (t) => {
  const everyCase = [...casesOf('Ok', 3), ...casesOf('Bad', 2, 'failed')];
  const html = render(t, [[{ name: 'a', status: 'passed', everyCase }]]);
  const counted = readJson(html, DATA_ID).outcomes.filter(({ cases }) => cases > 0);
  t.same(Object.fromEntries(counted.map(({ name, cases }) => [name, cases])), {
    passed: 3,
    'expected-failure': 2,
  });
  t.equal(readBlocks(html, TESTS_ID)[0].explanation, '5 cases: 3 passed, 2 failed as expected');
});
