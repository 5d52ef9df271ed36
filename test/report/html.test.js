// report.html as a file. test/integration/html.test.js opens it in a browser.
import { createHash } from 'node:crypto';
import t from 'tap';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { DATA_ID, TESTS_ID } from '../../dist/report/html/data.js';
import { HTML_MARK, renderHtml } from '../../dist/report/html/render.js';
import { writeShards } from '../support/htmlRecords.js';
import { Sandbox } from '../support/sandbox.js';

const MiB = 1024 * 1024;

function render(t, shards) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), shards);
  return renderHtml(mergeRecords([box.path('shards')]), box.path('report'));
}

const readJson = (html, id) => JSON.parse(new RegExp(`id="${id}">([^<]*)</script>`).exec(html)[1]);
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
  const [[, name, , , , [[, , [execution]]]]] = readJson(html, TESTS_ID);
  t.equal(name, text);
  t.equal(execution.at(-1).output, text);
});

for (const [kind, line] of [
  ['plain', 'expected 1, got 2\n'],
  ['escaped', '<<<<<<<<\x01\x01\x01\x01€€€€€\n'],
]) {
  t.test(`thousands of long ${kind} outputs give a page of bounded size`, async (t) => {
    const html = render(t, [failing(2000, `${line.repeat(900)}the end`)]);
    t.ok(Buffer.byteLength(html) < 9 * MiB, `${Buffer.byteLength(html)} bytes`);
    const kept = readJson(html, TESTS_ID).map(([, , , , , [[, , [execution]]]]) => execution.at(-1));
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
  t.ok(html.includes(`"${output}!"`));
  t.ok(readJson(html, DATA_ID).outputs.shortened > 0);
});

t.test('the summary for readers without scripts is bounded', async (t) => {
  const [plain] = /<main class="plain">.*<\/main>/s.exec(render(t, [failing(60)]));
  t.match(plain, '<li>blas: t0 (failed)</li>');
  t.match(plain, '<li>and 10 more</li>');
});
