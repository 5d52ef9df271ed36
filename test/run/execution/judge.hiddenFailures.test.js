// What ctest's word on a test can hide.
import t from 'tap';
import { readJson, readOutcomes } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

t.test(
  'a skip pattern that hides an exit code is suspicious, and a sanitizer behind a pass fails',
  async (t) => {
    const box = new Sandbox(t);
    const skip = (name, code, fields) => ({
      name,
      sh: `echo "no [device]"; exit ${code}`,
      SKIP_REGULAR_EXPRESSION: ['other', 'no .dev'],
      ...fields,
    });
    box.payload('bin/p', [
      skip('clean', 0),
      skip('own code', 4, { SKIP_RETURN_CODE: 4 }),
      skip('hidden', 3, { SKIP_RETURN_CODE: 4 }),
      skip('before a fail pattern', 0, { FAIL_REGULAR_EXPRESSION: 'device' }),
      skip('without its pass pattern', 0, { PASS_REGULAR_EXPRESSION: 'never' }),
      {
        name: 'fails',
        sh: 'echo broken',
        SKIP_REGULAR_EXPRESSION: 'other',
        FAIL_REGULAR_EXPRESSION: 'broken',
      },
      { name: 'undefined', sh: 'echo "a.c:1:62: runtime error: signed integer overflow" >&2' },
      { name: 'race', sh: 'echo "WARNING: ThreadSanitizer: data race (pid=1)"' },
      { name: 'mentions', sh: 'echo "built with AddressSanitizer; no runtime error: good"' },
      { name: 'exit', sh: 'exit 127' },
    ]);
    const { out } = await box.run();
    t.same(readOutcomes(out), {
      clean: 'skipped',
      'own code': 'skipped',
      hidden: 'suspicious',
      'before a fail pattern': 'skipped',
      'without its pass pattern': 'skipped',
      fails: 'failed',
      undefined: 'failed',
      race: 'failed',
      mentions: 'passed',
      exit: 'failed',
    });
    t.equal(box.ran().length, 10);
    const explanations = readJson(out, 'summary.json')
      .suites[0].tests.map(({ explanation }) => explanation)
      .join('\n');
    t.match(explanations, /exited with code 3 and was skipped only by the pattern "no .dev"/);
    t.match(explanations, /code 127/);
    t.match(explanations, /a sanitizer reported an error: WARNING: Thread.*failsOnPurpose/);
  },
);
