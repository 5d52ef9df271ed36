// Times whole commands, and collects the rows of the table.
import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { bin, cleanEnv } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

export const rows = [];

/** Of the generated suites of cases. run.js replaces them with those of `--seed`. */
export const seeds = [1];

/** `limit` is the target that `value` must not exceed, if there is one. */
export function note(what, value, unit, limit) {
  const figure = (number) => `${Number(number.toPrecision(4))}${unit}`;
  const verdict = limit === undefined ? '' : `${value <= limit ? 'within' : 'MISSES'} ${figure(limit)}`;
  rows.push({ missed: value > limit });
  console.log(`${what.padEnd(78)} ${figure(value).padStart(10)}  ${verdict}`.trimEnd());
}

export async function withSandbox(work, open = (t) => new Sandbox(t)) {
  let remove;
  try {
    await work(await open({ teardown: (teardown) => (remove = teardown) }));
  } finally {
    remove?.();
  }
}

/** Wall seconds of a command. Its output goes through a pipe, as in CI. */
export async function time(box, file, args, { exitCode = 0, cwd = box.dir, env } = {}) {
  const started = performance.now();
  const child = execa(file, args, {
    cwd,
    env: { ...cleanEnv, ...box.env, ...env },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    buffer: { stdout: false },
  });
  let printed = 0;
  child.stdout.on('data', (chunk) => (printed += chunk.length));
  const result = await child;
  if (result.exitCode !== exitCode)
    throw new Error(`${result.command} exited ${result.exitCode}:\n${result.stderr}`);
  return { seconds: (performance.now() - started) / 1000, printed: printed + result.stderr.length };
}

export const timeOurs = (box, args, options) => time(box, process.execPath, [bin, ...args], options);

/** Also the CPU time and peak memory of our own process, without its children's. */
export async function profileOurs(box, args, { script = bin, timer = time, ...options } = {}) {
  const file = box.path('usage.json');
  const hook = `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(file)}, JSON.stringify(process.resourceUsage())))`;
  const result = await timer(
    box,
    process.execPath,
    ['--require', box.write('usage.cjs', hook), script, ...args],
    options,
  );
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(file, 'utf8'));
  return { ...result, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6 };
}

const CHILDREN_USAGE = `
import json, resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
json.dump({"cpuSeconds": usage.ru_utime + usage.ru_stime, "megabytes": usage.ru_maxrss * 1024 / 1e6}, open(sys.argv[1], "w"))
sys.exit(code)`;

/** As `time`. `tree` has the CPU time of all its processes, and the peak memory of the largest. */
export async function timeTree(box, file, args, options) {
  const result = await time(
    box,
    'python3',
    ['-c', CHILDREN_USAGE, box.path('tree.json'), file, ...args],
    options,
  );
  return { ...result, tree: JSON.parse(box.read('tree.json')) };
}

/** The median seconds of each command, run in turns so that a busy moment hits them alike. */
export async function medians(rounds, ...commands) {
  const samples = commands.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [position, command] of commands.entries()) samples[position].push((await command()).seconds);
  }
  return samples.map((seconds) => seconds.sort((a, b) => a - b)[rounds >> 1]);
}

/** Numbers from 0 to 1, the same for a seed on every machine. */
export function random(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return ((state >>> 0) + 0.5) / 2 ** 32;
  };
}

/** Log-normal: most are short, and a few are far longer. */
export function heavyTailed(length, draw, sigma) {
  return Array.from({ length }, () =>
    Math.exp(sigma * Math.sqrt(-2 * Math.log(draw())) * Math.cos(2 * Math.PI * draw())),
  );
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
