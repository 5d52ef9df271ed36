import { readFileSync } from 'node:fs';
import t from 'tap';
import { profileJsonSchema } from '../../../dist/discover/profile/schema.js';
import { Profiles } from '../../../dist/discover/profile/profiles.js';
import { readJson, root } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

t.test('the published JSON Schema is the one that the code checks (npm run schema writes it)', async (t) => {
  t.same(readJson(root, 'shards/profile.schema.json'), profileJsonSchema());
});

t.test('a bad profile names its file, line and key', async (t) => {
  const box = new Sandbox(t);
  const cases = [
    ['payload: bin/p\ntimeot: 5', /p.yaml:2: timeot: unknown key. Did you mean "timeout"/],
    ['split: entries\n\ntimeout: soon', /p.yaml:3: timeout: expected a duration/],
    ['exclude:\n  - names: [a]\n    reason: x\n  - names: [b]', /p.yaml:4: exclude.1.reason: .*missing/],
    ['exclude:\n  - reason: x', /p.yaml:2: exclude.0: say which tests/],
    [
      'tiers:\n  quick:\n    matches: ["("]',
      /p.yaml:3: tiers.quick.matches.0: not a JavaScript regular expression/,
    ],
    ['environment:\n  - set:\n      A: 3.10', /p.yaml:3: environment.0.set.A: .*quotes/],
    [
      'environment:\n  - prepend:\n      A: ["{prefx}"]',
      /p.yaml:3: environment.0.prepend.A.0: the placeholders are/,
    ],
    ['serial: true\nserial: false', /p.yaml:2: Map keys must be unique, at "serial: false"/],
    ['\nextends: rocblass', /p.yaml:2: extends: no profile is named "rocblass". Did you mean "rocblas"/],
    [
      'extends: p',
      /p.yaml:1: extends: "p" is this profile's own name, and there is no other profile of that name/,
    ],
    ['version: 2', /p.yaml:1: version: version 2 is newer/],
    ['- a list', /p.yaml:1: top level/],
    ['timeout: 5\n---\nserial: true', /p.yaml:2: a profile is one YAML document/],
    ['timeout: true', /p.yaml:1: timeout: expected a duration/],
    ['tiers: {quick: [a]}', /tiers.quick: expected everything, or names/],
    [`# ${'x'.repeat(2 ** 20)}`, /p.yaml: it is over the limit of 1 MiB/],
  ];
  for (const [text, message] of cases) {
    box.write('profiles/p.yaml', text);
    t.throws(() => new Profiles([box.path('profiles')]), { message, exitCode: 2 }, text.slice(0, 60));
  }
  t.match(await box.cli(['list', '--profiles', 'profiles']), { exitCode: 2, stderr: /p.yaml/ });
});

t.test('a profile of the same name replaces the shipped one, unless it extends it', async (t) => {
  const box = new Sandbox(t);
  box.payload('libexec/rocprofiler-compute', ['a', 'b', 'test_profile_live_attach_detach']);
  const exclusion = 'exclude: [{names: [a], reason: ours}]';
  box.write('replace/rocprofiler-compute.yaml', exclusion);
  box.write('amend/ROCprofiler-compute.yml', `extends: rocprofiler-compute\n${exclusion}`);
  t.same(await box.selected(['rocprofiler-compute', '--profiles', 'replace']), [
    'b',
    'test_profile_live_attach_detach',
  ]);
  t.same(await box.selected(['rocprofiler-compute', '--profiles', 'amend']), ['b']);
});

t.test(
  'a version 1 profile and an ignore list read the same with a BOM, CRLF and trailing spaces',
  async (t) => {
    const box = new Sandbox(t);
    box.payload('tests/sample-suite', [
      'fast_a',
      'fast_b',
      'fast c # not a comment',
      'fast_d#1',
      'fast_e',
      'fast_known_bad',
      'slow',
    ]);
    const profile = readFileSync(`${root}/test/samples/profile-v1.yaml`, 'utf8');
    const ignored = '# weekly\n\nfast_b   # hangs\nfast c # not a comment\nfast_d#1\nfast_\n';
    for (const save of [(text) => text, (text) => `\ufeff${text.replaceAll('\n', '  \r\n')}`]) {
      box.write('profiles/sample.yaml', save(profile));
      box.write('ignored.txt', save(ignored));
      const args = [
        'sample',
        '--profiles',
        'profiles',
        '--exclude-from',
        'ignored.txt',
        '--test-type',
        'nightly',
      ];
      t.same(await box.selected([...args, '--gpu-arch', 'gfx942']), ['fast_a', 'fast_e']);
      t.same(await box.selected([...args, '--gpu-arch', 'gfx90a']), ['fast_a', 'fast_e', 'fast_known_bad']);
    }
  },
);

t.test('a line of an ignore list means one test', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['c', 'c #1', 'c #2']);
  box.write('ignored.txt', 'c #1\nc #2 # hangs\n');
  t.same(await box.selected(['--exclude-from', 'ignored.txt']), ['c']);
});

t.test('two profiles of one payload run its tests once in a pool', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/hipblas', ['a']);
  box.write('profiles/mine.yaml', 'extends: hipblas');
  t.same(await box.selected(['--profiles', 'profiles']), ['a']);
  t.same(await box.selected(['mine', '--profiles', 'profiles']), ['a']);
});

t.test('a payload that is not where its profile expects it gets a warning', async (t) => {
  const box = new Sandbox(t);
  box.payload('share/samples/hipblas', ['a']);
  t.match(await box.cli(['list', 'hipblas']), {
    exitCode: 0,
    stderr: /warning: hipblas: there is no payload in \S+bin\/hipblas, .* using \S+samples\/hipblas/,
  });
  for (const path of ['bin/rocwmma', 'bin/rocwmma/smoke'])
    box.payload(path, [{ name: 'w', LABELS: 'quick' }]);
  t.same(await box.selected(['--test-type', 'quick']), ['w']);
});

t.test('a label named all does not change what the tier all holds', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'a', LABELS: 'all' },
    { name: 'b', LABELS: 'ex_gpu_gfx90a' },
  ]);
  t.same(await box.selected(['--test-type', 'all', '--gpu-arch', 'gfx90a']), ['a', 'b']);
});
