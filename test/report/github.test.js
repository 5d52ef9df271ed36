// Annotations and the step summary.
import t from 'tap';
import { casesOf } from '../support/htmlRecords.js';
import { because, reportsOf } from '../support/reports.js';

t.test('each cause gets one annotation and one section, however many cases and tests it has', async (t) => {
  const noKernel = because('no-kernel', 'the build has no code for this GPU');
  const { annotations, texts } = reportsOf(t, [
    { name: 'blas', everyCase: [...casesOf('Ok', 5), ...casesOf('A', 100, 'failed', noKernel)] },
    {
      name: 'solver',
      everyCase: [
        ...casesOf('B', 80, 'failed', noKernel),
        ...casesOf('C', 1, 'crashed', because('heap', 'the heap is corrupt')),
      ],
    },
  ]);
  const titles = ['C.c0: the heap is corrupt', '180 cases in 2 tests: the build has no code for this GPU'];
  t.same(
    annotations.map(({ level, title }) => ({ level, title })),
    titles.map((title) => ({ level: 'error', title })),
  );
  t.match(annotations[1].message, /such as A.c0, in blas.*\nReproduce: .* --case A.c0\n.*GPU, it said$/);
  t.same(texts.step.match(/(?<=^### ).*/gm), titles);
  t.match(texts.step, /^## rocm-ctest: failed\n\n186 cases in 2 tests: 5 passed, 1 crashed, 180 failed\n/);
});

t.test('the causes past what GitHub shows are counted', async (t) => {
  const tests = Array.from({ length: 50 }, (_, n) => ({ name: `t${n}`, status: 'failed' }));
  const { annotations, texts } = reportsOf(t, tests);
  t.equal(annotations.length, 10);
  t.equal(annotations.at(-1).message, '41 more; see the step summary');
  t.equal(texts.step.match(/^### /gm).length, 20);
  t.match(texts.step, 'report.html has 30 more causes.');
});

t.test('flaky cases share one warning', async (t) => {
  const { annotations } = reportsOf(t, [
    { name: 'blas', everyCase: casesOf('S', 2, 'failed') },
    { name: 'blas', everyCase: casesOf('S', 2), attempt: 2 },
  ]);
  t.equal(annotations.length, 1);
  t.match(annotations[0], { level: 'warning', title: /^2 cases: /, message: 'S.c0, S.c1' });
});
