// Runs the real command, in an environment that holds nothing of the developer's or the CI job's.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const root = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
export const bin = join(root, 'bin/rocm-ctest.js');
export const examplePrefix = join(root, 'docs/example');

/** No GPU, whatever the machine has. */
export const cleanEnv = { PATH: process.env.PATH, ROCM_CTEST_SYSTEM_ROOT: '/nonexistent' };

/** tap slips its loader into every child through NODE_OPTIONS, which slows the command and handles its signals. */
export const command = ['/usr/bin/env', '-u', 'NODE_OPTIONS', process.execPath, bin];

/** Ends a wait that a fault has made endless, soon enough to say what it was for before tap gives up on the file. */
export const PATIENCE_SECONDS = 240;

/**
 * An execa subprocess that never rejects. `checkout` names another one, whose command then runs. With `stoppedClock`,
 * none of the command's grace periods ends.
 */
export function rocmCtest(args, { env, checkout = root, stoppedClock, ...options } = {}) {
  const preload = stoppedClock ? ['--import', new URL('stoppedClock.js', import.meta.url).href] : [];
  const words = [...command.slice(1, -1), ...preload, resolve(checkout, 'bin/rocm-ctest.js'), ...args];
  return execa(command[0], words, {
    env: { ...cleanEnv, ...env },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    ...options,
  });
}

export function readJson(...path) {
  return JSON.parse(readFileSync(join(...path), 'utf8'));
}

export function readEvents(folder, type) {
  const lines = readFileSync(join(folder, 'events.jsonl'), 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line)).filter((event) => type === undefined || event.type === type);
}

/** Each test's outcome by name, from summary.json. */
export function readOutcomes(folder) {
  const tests = readJson(folder, 'summary.json').suites.flatMap((suite) => suite.tests);
  return Object.fromEntries(tests.map(({ name, outcome }) => [name, outcome]));
}

export async function waitFor(condition, what = String(condition)) {
  for (let waited = 0; waited < PATIENCE_SECONDS * 1000; waited += 25) {
    if (await condition()) return;
    await sleep(25);
  }
  throw new Error(`gave up waiting for ${what}`);
}

export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Runs the command in a sandbox where no file can grow beyond 100 KiB, as on a disk that fills up. */
export function withSmallFiles(box, args) {
  return execa('bash', ['-c', 'ulimit -f 100; exec "$@"', 'bash', ...command, ...args], {
    cwd: box.dir,
    env: { ...cleanEnv, ...box.env },
    extendEnv: false,
    reject: false,
  });
}

/** Root reads everything, so it gives that up first, but only after loading a checkout that may be root's alone. */
export function asUser(box, args) {
  const script = box.write(
    'as-user.mjs',
    `import { readdirSync } from 'node:fs';
     const bundle = ${JSON.stringify(`${root}/dist/bundle/`)};
     const { main } = await import(bundle + 'main.js');
     for (const file of readdirSync(bundle)) if (file.endsWith('.js')) await import(bundle + file);
     if (process.getuid() === 0) process.setuid(65534);
     process.exitCode = await main();`,
  );
  return execa(process.execPath, [script, ...args], {
    ...{ cwd: box.dir, env: { ...cleanEnv, ...box.env }, extendEnv: false, reject: false },
  });
}
