// Turns a scenario into files: the program's spec, its payload and profile, timings and known failures.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildCases } from '../googletest.js';
import { randomSource } from '../randomPayload.js';

const COMPONENT = 'subject';
export const TEST = 'program';
export const COMPANION = { name: 'companion', command: ['/bin/true'], LABELS: 'full' };

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const GOOGLETEST = [await buildCases(here('program.cpp'))];
const PYTEST = ['/usr/bin/python3', '-B', '-m', 'pytest', '-p', 'no:cacheprovider'];

/** The scripts that can stand in front of the program. */
const DRIVERS = {
  script: (program) => `${program}\nexit $?`,
  seenThrough: (program) => `${program} || exit 1`,
  forwarding: (program) => `${program} "$@"\nexit $?`,
  pipe: (program) => `${program} | cat`,
  checking: (program) => `${program}\necho 'the results differ from the reference'\nexit 42`,
};

/** What the framework calls a case of the spec. */
export function reportedName({ framework }, name) {
  return framework === 'pytest' ? `test_program.py::Test${name.replace('.', '::test_')}` : name;
}

/**
 * Writes a spec, and returns its path. Each line is a key and a value. LIST has a word for each use, by whichever
 * process, and its last word repeats.
 *
 *   time:CASE MILLISECONDS   defines a case
 *   case:CASE LIST           its acts: pass, fail, skip, fault-skip, crash, exit, hang, leak, copy or copy-fail
 *   sick:GPU ACT             what every case does instead on that GPU: also fault or sick-skip
 *   stall:CASE LIST          on "stall" the case waits to be stopped, if the file $SPEC.stall exists
 *   set-up:SUITE LIST        pass or fail
 *   check LIST               pass or fail, for the check that also fails after a leak
 *   check-in PLACE           where that is: a tear-down (suite, global) or after main (exit, silent, abort, sanitizer)
 *   early GPU                on that GPU, or on "all", the program returns 0 before any case
 */
export function writeSpec(box, name, { cases, check, checkIn, setUps, early, sick, cut }) {
  const lines = [
    ...cases.flatMap(({ name, milliseconds, acts }) => [
      `time:${name} ${milliseconds}`,
      `case:${name} ${acts}`,
    ]),
    ...Object.entries(setUps).map(([suite, acts]) => `set-up:${suite} ${acts}`),
    `check ${check}`,
    `check-in ${checkIn}`,
    early !== undefined && `early ${early}`,
    sick && `sick:${sick.gpu} ${sick.act}`,
    cut && `stall:${cut.in} ${'pass,'.repeat(cut.after)}stall`,
  ];
  mkdirSync(box.path(`${name}.turns`));
  box.write(`${name}.log`, '');
  return box.write(name, `${lines.filter(Boolean).join('\n')}\n`);
}

function writeCommand(box, { framework, entry }) {
  const program = framework === 'pytest' ? PYTEST : GOOGLETEST;
  if (entry === 'failFast') return [...program, framework === 'pytest' ? '-x' : '--gtest_fail_fast'];
  if (!DRIVERS[entry]) return program;
  return [box.script('driver.sh', DRIVERS[entry](program.map((word) => `'${word}'`).join(' ')))];
}

/** The times are far above the real ones, so that dealing the cases out by name seems worth a listing. */
function writeTimings(box, scenario) {
  const random = randomSource(scenario.seed + 1);
  let times = scenario.cases.map(({ name, milliseconds }, index) => [
    name,
    milliseconds > 0 || index % 6 === 0 ? 20 : 1,
  ]);
  if (scenario.timings === 'stale') {
    const kept = times.filter(() => random.chance(0.7)).map(([name]) => [name, random.pick([1, 1, 1, 30])]);
    times = [...kept, ['S0.gone', 40], ['Gone.c0', 1]];
  }
  const seconds = Object.fromEntries(times.map(([name, time]) => [reportedName(scenario, name), time]));
  const timings = {
    version: 1,
    seconds: { [COMPONENT]: { [TEST]: times.reduce((total, [, time]) => total + time, 0.1) } },
    cases: {
      [COMPONENT]: { [TEST]: { startupSeconds: 0.1, count: times.length, otherSeconds: 1, seconds } },
    },
  };
  return box.write('timings.json', JSON.stringify(timings));
}

function writeKnownFailures(box, scenario) {
  const failures = scenario.known.map((name) => ({ case: reportedName(scenario, name), reason: 'known' }));
  return box.write('known.yaml', JSON.stringify({ version: 1, failures }));
}

function writeProfile(box, { framework, entry, trustExitCode }) {
  const isPytest = framework === 'pytest';
  const rule = {
    is: framework,
    ...(entry === 'forwarding' && { takesFlags: true }),
    ...(entry === 'seenThrough' && { startsOneProgram: true }),
    ...(isPytest && { splitCases: true }),
  };
  const profile = {
    payload: `bin/${COMPONENT}`,
    framework: [{ names: [COMPANION.name], is: 'none' }, rule],
    trustExitCode,
    ...(!isPytest && { split: 'slices' }),
  };
  return dirname(box.write(`profiles/${COMPONENT}.yaml`, JSON.stringify(profile)));
}

/** Returns the entry's `command`, `cwd` and `env`, and the `flags` that name the files. */
export function install(box, scenario) {
  const { framework, entry } = scenario;
  const isPytest = framework === 'pytest';
  const command = writeCommand(box, scenario);
  // Other plugins only slow pytest down. PYTEST_DISABLE_PLUGIN_AUTOLOAD would keep rocm-ctest's out too.
  const env = isPytest ? { PYTEST_ADDOPTS: '-p no:xdist -p no:xdist.looponfail -p no:timeout' } : {};
  const variables = { ...env, SPEC: writeSpec(box, 'spec', scenario) };
  const test = {
    name: TEST,
    command,
    LABELS: 'full',
    ENVIRONMENT: Object.entries(variables).map(([name, value]) => `${name}=${value}`),
    ...(entry === 'pattern' && { PASS_REGULAR_EXPRESSION: 'device ready|test session starts' }),
  };
  const cwd = box.payload(`bin/${COMPONENT}`, scenario.companion ? [test, COMPANION] : [test]);
  if (isPytest) box.write(`rocm/bin/${COMPONENT}/test_program.py`, readFileSync(here('program.py')));
  // Each shard has GPUs of its own, and the last few are for a rerun elsewhere.
  box.gpus(Array((scenario.shards + 1) * scenario.lanes).fill(90402));

  const flags = ['--profiles', writeProfile(box, scenario)];
  if (scenario.timings) flags.push('--timings', writeTimings(box, scenario));
  if (scenario.known.length > 0) flags.push('--known-failures', writeKnownFailures(box, scenario));
  return { command, cwd, env, flags };
}
