// Every test property, and all else that a load leaves behind, must act in a batch as it does under plain ctest.
// Uses the first ctest on PATH.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, readOutcomes } from '../support/cli.js';
import { plainVerdicts } from '../support/plainCtest.js';
import { Sandbox, cmakeFor } from '../support/sandbox.js';
import { ARRIVE, withEnoughTime } from '../support/timeLimits.js';

const { stdout: manual } = await execa('ctest', ['--help-manual', 'cmake-properties']);
const section = manual.slice(
  manual.indexOf('\nProperties on Tests'),
  manual.indexOf('\nProperties on Source'),
);
const KNOWN = section.match(/^[A-Z_]+(?=\n-{3})/gm);

/** A test that runs the script, and keeps what that prints with `note` as $SEEN/<name>. */
const observed = (name, sh, properties) => ({
  name,
  command: ['sh', '-c', `note() { printf '%s|' "$@" >> "$SEEN/$0"; }; note ran; ${sh}`, name],
  ...properties,
});
/** Fails if another test of the group runs at the same time. */
const alone = (group) => `mkdir "$BOX/${group}" && sleep 0.1 && rmdir "$BOX/${group}"`;
const SPEC = '{"version":{"major":1,"minor":0},"local":[{"widgets":[{"id":"7","slots":4}]}]}';
const RESOURCES = 'note "$CTEST_RESOURCE_GROUP_COUNT" "$CTEST_RESOURCE_GROUP_0_WIDGETS"';

const PAYLOADS = {
  judged: [
    observed('will-fail', 'exit 1', { WILL_FAIL: 'ON' }),
    observed('will-not-fail', ':', { WILL_FAIL: 'ON' }),
    observed('disabled', ':', { DISABLED: 'ON' }),
    observed('pass-pattern', 'echo "a;b"', { PASS_REGULAR_EXPRESSION: ['never', 'a\\;b'] }),
    observed('no-pass-pattern', 'echo a', { PASS_REGULAR_EXPRESSION: 'a\\;b' }),
    observed('fail-pattern', 'echo "[x]"', { FAIL_REGULAR_EXPRESSION: '\\[x\\]' }),
    observed('skip-pattern', 'echo bad skip', {
      FAIL_REGULAR_EXPRESSION: 'bad',
      SKIP_REGULAR_EXPRESSION: 'skip',
    }),
    observed('no-skip', 'echo bad', { FAIL_REGULAR_EXPRESSION: 'bad', SKIP_REGULAR_EXPRESSION: 'skip' }),
    observed('skip-code', 'exit 77', { SKIP_RETURN_CODE: 77 }),
    observed('required', ':', { REQUIRED_FILES: 'CTestTestfile.cmake' }),
    observed('required-absent', ':', { REQUIRED_FILES: 'absent' }),
    observed('for-dashboards', 'exit 1', {
      ...{ ATTACHED_FILES: 'absent', ATTACHED_FILES_ON_FAIL: 'CTestTestfile.cmake' },
      ...{ MEASUREMENT: 'a=1', LABELS: ['a', 'b'], OWN_PROPERTY: 'x' },
    }),
  ],
  surroundings: [
    observed('variables', 'note "$A" "$B" "${HOME-unset}"', {
      ENVIRONMENT: ['A=1\\;2', 'B=$x "é"\r\n'],
      ENVIRONMENT_MODIFICATION: ['A=path_list_append:/x', 'HOME=unset:'],
    }),
    observed('folder', 'note "$(pwd -P)"'),
    observed('absolute-folder', 'note "$(pwd -P)"', { WORKING_DIRECTORY: '/usr' }),
    observed('relative-folder', 'note "$(pwd -P)"', { WORKING_DIRECTORY: '..' }),
    observed('absent-folder', ':', { WORKING_DIRECTORY: '/no/such/folder' }),
    observed('affinity', 'note "$(nproc)"', { PROCESSOR_AFFINITY: 'ON' }),
  ],
  timed: [
    observed('timeout', `${ARRIVE}; sleep 600`, { TIMEOUT: 1 }),
    observed('after-match', 'echo ready; sleep 600', { TIMEOUT_AFTER_MATCH: [1, 'ready'] }),
    observed('signal', `trap "sleep 1.5; note graceful; exit" USR1; sleep 600 >&- 2>&- & ${ARRIVE}; wait`, {
      ...{ TIMEOUT: 2, TIMEOUT_SIGNAL_NAME: 'SIGUSR1', TIMEOUT_SIGNAL_GRACE_PERIOD: 59 },
    }),
    observed('invalid-signal', ':', { TIMEOUT_SIGNAL_NAME: 'SIGNONE' }),
  ],
  related: [
    observed('clean-up', 'note "$(ls "$SEEN" | grep -c user)"', { FIXTURES_CLEANUP: 'f' }),
    observed('later', 'test -e "$SEEN/user"', { DEPENDS: ['user', 'absent'] }),
    { name: 'user', command: ['./built', '', 'a;b', '"$x"'], FIXTURES_REQUIRED: 'f' },
    observed('set-up', 'cp template built', { FIXTURES_SETUP: 'f' }),
    observed('broken-set-up', 'exit 1', { FIXTURES_SETUP: 'g' }),
    observed('orphan', ':', { FIXTURES_REQUIRED: 'g' }),
  ],
  locked: [1, 2].map((n) => observed(`lock-${n}`, alone('lock'), { RESOURCE_LOCK: 'port' })),
  serial: [1, 2].map((n) => observed(`serial-${n}`, alone('serial'), { RUN_SERIAL: 'ON' })),
  wide: [1, 2].map((n) => observed(`wide-${n}`, alone('wide'), { PROCESSORS: 3 })),
  ordered: [
    observed('cheap', 'test -e "$SEEN/costly"', { COST: 1, PROCESSORS: 3 }),
    observed('costly', ':', { COST: 9, PROCESSORS: 3 }),
  ],
  resources: [
    observed('resources', RESOURCES, { RESOURCE_GROUPS: '2,widgets:2' }),
    observed('too-many', ':', { RESOURCE_GROUPS: 'widgets:5' }),
  ],
  generated: [
    observed('generator', `echo '${SPEC}' > "$BOX/spec"`, {
      FIXTURES_SETUP: 'spec',
      GENERATED_RESOURCE_SPEC_FILE: 'BOX/spec',
    }),
    observed('generated', RESOURCES, { RESOURCE_GROUPS: 'widgets:1', FIXTURES_REQUIRED: 'spec' }),
  ],
};

const SHOW = String.raw`sh -c [[printf '%s|' "$@" "$A" "$B" "$C" >> "$SEEN/$0"]]`;
/** Latin-1, for the bytes that are not UTF-8. */
const CODE = {
  resources: 'set(CTEST_RESOURCE_SPEC_FILE spec.json)',
  loaded: `set(ENV{A} "$ENV{A}:from;load")
    set(ENV{PATH} "$ENV{BOX}/tools:$ENV{PATH}")
    unset(ENV{B})
    add_test(inherits ${SHOW} inherits)
    add_test(overrides ${SHOW} overrides)
    set_tests_properties(overrides PROPERTIES ENVIRONMENT "A=own;B=own")
    add_test(on-path tool)
    add_test(ignored ${SHOW} ignored)`,
  loader: `set(ENV{LD_PRELOAD} libm.so.6)
    set(ENV{LD_LIBRARY_PATH} "/a;b")
    add_test(loader sh -c [[echo "$LD_PRELOAD $LD_LIBRARY_PATH \${LD_AUDIT-unset}" >> "$SEEN/loader"]])`,
  bytes: `add_test(bytes ${SHOW} bytes "\xe9ab\xff")
    set_tests_properties(bytes PROPERTIES ENVIRONMENT "A=\xe9ab" PASS_REGULAR_EXPRESSION "\xe9|^$")`,
  twins: `add_test(twin ${SHOW} first)
    set_tests_properties(twin PROPERTIES ENVIRONMENT A=first)
    add_test(twin ${SHOW} second)
    set_tests_properties(twin PROPERTIES ENVIRONMENT B=both)`,
  overridden: `function(add_test name)
      _add_test(\${name} ${SHOW} \${name} \${ARGN})
    endfunction()
    add_test(wrapped word)`,
  discovered: `add_test(before ${SHOW} before)
    if(COMMAND discover_tests)
      discover_tests(COMMAND sh DISCOVERY_ARGS -c "echo one && echo two" DISCOVERY_MATCH "(.+)" TEST_NAME [[\\1]]
        TEST_ARGS -c [[echo "$A$B" >> "$SEEN/$0"]] [[\\1]] TEST_PROPERTIES ENVIRONMENT [[A=\\1]])
      set_tests_properties(two PROPERTIES ENVIRONMENT B=later)
    endif()
    add_test(after ${SHOW} after)`,
};

t.test('every property that this ctest knows is in a payload here', async (t) => {
  const used = new Set(Object.values(PAYLOADS).flatMap((tests) => tests.flatMap(Object.keys)));
  t.ok(KNOWN.includes('WILL_FAIL'));
  t.same(
    KNOWN.filter((name) => !used.has(name)),
    [],
  );
});

for (const name of Object.keys({ ...PAYLOADS, ...CODE })) {
  t.test(`the payload "${name}" runs as under plain ctest`, async (t) => {
    const box = new Sandbox(t);
    const file = (path) => `rocm/bin/p/${path}`;
    const tests = PAYLOADS[name] ?? [];
    const writeTests = (factor) => {
      const scaled = tests.map((test) => (test.TIMEOUT ? { ...test, TIMEOUT: factor * test.TIMEOUT } : test));
      const code = cmakeFor(scaled).replace('\nBOX/', `\n${box.dir}/`);
      box.write(
        file('CTestTestfile.cmake'),
        Buffer.concat([Buffer.from(code), Buffer.from(CODE[name] ?? '', 'latin1')]),
      );
    };
    box.write(file('CTestCustom.cmake'), 'set(ENV{C} custom)\nset(CTEST_CUSTOM_TESTS_IGNORE ignored)');
    box.write(file('spec.json'), SPEC);
    box.script(file('template'), 'printf "%s|" "$@" >> "$SEEN/user"');
    box.script('tools/tool', 'echo found >> "$SEEN/on-path"');

    const observe = async (label, run) => {
      const SEEN = box.path(label);
      const attempt = async (factor) => {
        writeTests(factor);
        for (const path of [SEEN, box.path(file('built'))]) rmSync(path, { recursive: true, force: true });
        mkdirSync(SEEN);
        return { verdicts: await run({ SEEN, A: 'inherited', B: 'inherited', HOME: '/' }) };
      };
      const limited = tests.filter(({ TIMEOUT }) => TIMEOUT).length;
      const { verdicts } = await withEnoughTime(box, 1, attempt, (_, arrivals) => arrivals < limited);
      const seen = readdirSync(SEEN).map((test) => [test, readFileSync(`${SEEN}/${test}`, 'latin1')]);
      return { verdicts, seen: Object.fromEntries(seen) };
    };
    const ours = await observe('ours', async (env) => {
      const outcomes = readOutcomes((await box.run(['--parallel', '3'], { env })).out);
      t.notOk(existsSync(box.path(file('Testing'))));
      return outcomes;
    });
    const plain = await observe('plain', (env) =>
      plainVerdicts(box.path(file('')), ['--parallel', '3'], { ...cleanEnv, ...box.env, ...env }),
    );
    t.ok(Object.keys(plain.seen).length > 0, 'ctest ran them');
    t.strictSame(ours, plain);
  });
}
