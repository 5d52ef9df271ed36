// Builds in --build-dir: one run builds, the others wait for it, and later ones reuse it.
import { createHash } from 'node:crypto';
import { constants, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError, UsageError, describeError } from '../../base/errors.js';
import {
  accessError,
  isFile,
  isInside,
  makeFolder,
  realPathIfAny,
  resolveLinks,
  statIfAny,
} from '../../base/files.js';
import { isPayload } from '../../discover/payloads.js';
import type { Context } from '../../process/context.js';
import { type LockResult, tryLock } from '../../process/lock.js';
import { formatDuration } from '../../text/duration.js';
import type { Preparation } from '../source.js';
import { type BuildCommands, toFileName, runBuild } from './steps.js';

/** Written last, so a build that failed or was killed is never taken for a finished one. */
const FINISHED_FILE = '.rocm-ctest-built';
const POLL_MS = 200;
/** The inherited variables by which CMake and the compilers choose what to build, and with what. */
const BUILD_VARIABLE =
  /^(CC|CXX|FC|HIPCXX|\w*FLAGS|(CMAKE|HIP|HIPCC|PKG_CONFIG)_(?!VISIBLE_DEVICES)\w+|\w+_ROOT|\w*PATH|VIRTUAL_ENV|BUILD_VARIANT|(AMD)?GPU_TARGETS)$/;
/** These differ from one CI step or shard to the next, and no build reads them. */
const CI_VARIABLE = /^(GITHUB|SLURM|CI|RUNNER)_/;

/** Returns the folder of a finished build, after building it or waiting for the run that does. */
export async function sharedBuild(
  buildDir: string,
  recipe: BuildCommands,
  preparation: Preparation,
  context: Context,
): Promise<string> {
  const { name } = preparation;
  const { supervisor, log } = context;
  const root = createBuildDir(buildDir, preparation);
  const folder = join(root, `${toFileName(name)}-${cacheKey(recipe, preparation, root)}`);
  const isFinished = (): boolean => isFile(join(folder, FINISHED_FILE));

  let waiting: { holder: string; since: number } | undefined;
  while (!isFinished()) {
    const lock = lockOrExplain(`${folder}.lock`, buildDir);
    if ('release' in lock) {
      try {
        if (isFinished()) break;
        rmSync(folder, { recursive: true, force: true });
        mkdirSync(folder);
        await runBuild(folder, recipe, preparation, context);
        writeFileSync(join(folder, FINISHED_FILE), '');
        return folder;
      } finally {
        lock.release();
      }
    }
    const { holder } = lock;
    if (waiting?.holder !== holder) {
      log.info({ component: name }, `${name}: waiting for ${holder} to build ${folder}`);
      waiting = { holder, since: performance.now() };
    }
    if (performance.now() - waiting.since > recipe.seconds * 1000) {
      throw new SetupError(
        `${name}: ${holder} has not finished building ${folder} within ${formatDuration(recipe.seconds)}. ` +
          'End that run, or pass another --build-dir.',
      );
    }
    await sleep(POLL_MS);
    supervisor.signal.throwIfAborted();
  }
  log.info({ component: name }, `${name}: reusing the build in ${folder}`);
  return folder;
}

/** Creates --build-dir and returns its real path. It may be read-only if it already holds the build. */
function createBuildDir(buildDir: string, { prefix, payload }: Preparation): string {
  const real = resolveLinks(buildDir);
  const forbidden = [prefix, payload].find((folder) => folder !== undefined && isInside(real, folder));
  if (forbidden !== undefined) {
    throw new UsageError(
      `--build-dir: ${buildDir} lies in ${forbidden}, where nothing may be written. Choose a folder outside it.`,
    );
  }
  try {
    makeFolder(real);
  } catch (error) {
    throw unwritable(buildDir, error);
  }
  return real;
}

function lockOrExplain(path: string, buildDir: string): LockResult {
  try {
    return tryLock(path);
  } catch (error) {
    throw unwritable(buildDir, error);
  }
}

function unwritable(buildDir: string, error: unknown): UsageError {
  return new UsageError(
    `--build-dir: cannot write to ${buildDir}: ${describeError(error)}. Choose another folder.`,
  );
}

/** The cache key: a digest of everything that can make one build differ from another. */
function cacheKey(
  { cmake, configure, compile }: BuildCommands,
  preparation: Preparation,
  buildDir: string,
): string {
  const { prefix, payload, ctest, arch, gpus, env, changes } = preparation;
  const variables = Object.entries(env).filter(
    ([name]) => BUILD_VARIABLE.test(name) && !CI_VARIABLE.test(name),
  );
  const own = changes?.filter(
    (change) => change.action !== 'unset' && !change.name.endsWith('_VISIBLE_DEVICES'),
  );
  // A HIP project builds for the GPUs that it finds.
  const archs = [arch, ...new Set(gpus.map((gpu) => gpu.arch))];
  const parts = [cmake, ctest.version, configure, compile !== undefined, archs, variables.sort(), own];
  const hash = createHash('sha256').update(JSON.stringify(parts));
  const seen = new Set([buildDir]);
  for (const file of stamps(payload, seen, () => false)) hash.update(file);
  // Payload folders such as bin/rocblas are skipped: tests write into them, and no build reads them.
  const holdsTests = (folder: string): boolean =>
    folder !== prefix && dirname(folder) !== prefix && isPayload(folder);
  for (const file of prefix === undefined ? [] : stamps(prefix, seen, holdsTests)) hash.update(file);
  return hash
    .update(`${payload}\0${prefix ?? ''}`)
    .digest('hex')
    .slice(0, 16);
}

/** A line for each file, following symlinks. It includes the ctime, which `tar` and `cp -p` do not preserve. */
function* stamps(folder: string, seen: Set<string>, skips: (folder: string) => boolean): Generator<string> {
  const real = realPathIfAny(folder);
  if (real === undefined || seen.has(real) || skips(folder) || accessError(real, constants.R_OK)) return;
  seen.add(real);
  for (const name of readdirSync(folder).sort()) {
    const path = join(folder, name);
    const stats = statIfAny(path);
    if (stats?.isFile()) yield `${path}\0${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}\n`;
    // A symlink to an ancestor is not followed, as it could pull in everything beside the prefix.
    else if (stats?.isDirectory() && name !== '__pycache__' && !isInside(real, realPathIfAny(path) ?? real))
      yield* stamps(path, seen, skips);
  }
}
