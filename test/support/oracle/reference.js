// The reference: what a scenario's entry does when it runs whole, in one process, on a healthy GPU.
import { execa } from 'execa';
import { cleanEnv } from '../cli.js';
import { writeSpec } from './install.js';
import { FAILURES, FATAL, parseLog } from './log.js';
import { hasAct } from './scenario.js';

const COPY_RESULTS = { copy: 'pass', 'copy-fail': 'fail' };

/** Ways to choose from a list of acts. A skip for a GPU fault is no result, so it may run again without a retry. */
export const firstTry = (acts) => acts[0];
export const firstResult = (acts) => acts.find((act) => act !== 'fault-skip') ?? acts[0];
export const bestTry = (acts) => (acts.includes('pass') ? 'pass' : acts[0]);

/**
 * Returns the `results` of the cases that start, whether the program gets to its end, and whether that `isGreen`.
 * The cases named in `excused` are left out.
 */
export function runWhole(scenario, choose, excused = []) {
  const results = [];
  if (scenario.early === 'all') return { results, ended: false, isGreen: false };
  const hasFailedSetUp = (suite) => choose(scenario.setUps[suite] ?? ['pass']) === 'fail';
  let hasFailed = choose(scenario.check) === 'fail' || scenario.entry === 'checking';
  for (const { name, suite, acts } of scenario.cases.filter(({ name }) => !excused.includes(name))) {
    if (hasFailedSetUp(suite)) {
      hasFailed = true;
      continue;
    }
    const result = COPY_RESULTS[choose(acts)] ?? choose(acts);
    results.push(`${name} ${result}`);
    if (FATAL.includes(result)) return { results, ended: false, isGreen: false };
    hasFailed ||= FAILURES.includes(result) || result === 'leak';
    if (FAILURES.includes(result) && scenario.entry === 'failFast') break;
  }
  const isProven = !results.some((result) => result.endsWith('fault-skip'));
  return { results, ended: true, hasFailed, isGreen: !hasFailed && isProven };
}

/** Runs the entry with no runner around it, and returns how it differs from `runWhole`. */
export async function checkReference(box, scenario, { command, cwd, env }) {
  // The frameworks disagree on whether a failed set-up or tear-down stops a program that fails fast.
  const hasSuiteHooks = scenario.checkIn === 'suite' || Object.keys(scenario.setUps).length > 0;
  if (hasAct(scenario, 'hang') || (scenario.entry === 'failFast' && hasSuiteHooks)) return [];

  const cases = scenario.cases.map((each) => ({ ...each, milliseconds: 0 }));
  const SPEC = writeSpec(box, 'bare', { ...scenario, cases });
  const healthyGpu = String(scenario.shards * scenario.lanes);
  const { exitCode, stderr } = await execa(command[0], command.slice(1), {
    ...{ cwd, extendEnv: false, reject: false, stdin: 'ignore' },
    env: { ...cleanEnv, ...env, SPEC, ROCR_VISIBLE_DEVICES: healthyGpu },
  });
  const { processes, starts } = parseLog(box.read('bare.log'));
  const model = runWhole(scenario, firstTry);
  const showsFailure = model.ended && scenario.entry !== 'pipe';
  const real = {
    results: starts.map(({ name, result }) => `${name} ${result}`),
    ended: processes[0]?.ended === true,
    hasFailed: showsFailure ? exitCode !== 0 || stderr.includes('LeakSanitizer') : model.hasFailed,
  };
  return Object.keys(real)
    .filter((key) => String(real[key]) !== String(model[key]))
    .map((key) => `wrong model: the bare program has ${key} ${real[key]}, and the model ${model[key]}`);
}
