// What goes wrong outside a program's cases must not hide behind a pattern, or behind our ending its process.
import t from 'tap';
import { readJson } from '../../support/cli.js';
import { buildCases } from '../../support/googletest.js';
import { Sandbox } from '../../support/sandbox.js';

const binary = await buildCases();

t.test('no pattern hides a failed set-up, an early end or a sanitizer', async (t) => {
  const box = new Sandbox(t);
  box.write(
    'rocm/bin/rocblas/CTestTestfile.cmake',
    `add_test(set-up "${binary}")
set_tests_properties(set-up PROPERTIES ENVIRONMENT AT=suite-fail SKIP_REGULAR_EXPRESSION SKIPPED)
add_test(early "${binary}")
set_tests_properties(early PROPERTIES ENVIRONMENT ACT=3:exit PASS_REGULAR_EXPRESSION OK)
add_test(sanitizer /bin/sh -c "echo a.c:1:2: runtime error: overflow && echo SKIPPED")
set_tests_properties(sanitizer PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
add_test(muted /bin/sh -c "AT=suite-fail '${binary}' || true")
`,
  );
  const { out } = await box.run();
  const { tests } = readJson(out, 'summary.json').suites[0];
  t.same(Object.fromEntries(tests.map(({ name, outcome }) => [name, outcome])), {
    'set-up': 'failed',
    early: 'failed',
    sanitizer: 'failed',
    muted: 'failed',
  });
});

t.test('a failed set-up stands when its process gives its last cases to another lane', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  box.payload('bin/rocblas', [{ name: 'suite', command: [binary] }]);
  // Only the second lane has the suite S1, and all the slow cases.
  const ACT = Array.from({ length: 12 }, (_, step) => `${2 * step + 3}:slow`).join();
  const env = { CASES: '26', PER_SUITE: '1', AT: 'suite-fail', ACT };
  t.match(await box.run(['--gpus', 'all'], { env }), { exitCode: 1, stdout: /failure outside its cases/ });
});
