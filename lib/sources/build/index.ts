// The source `build`: a CMake project that is configured, and usually compiled, outside the prefix.
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { SetupError } from '../../base/errors.js';
import { findOnPath, isExecutable, isFile } from '../../base/files.js';
import { PROJECT_FILE } from '../../discover/payloads.js';
import type { BuildKeys } from '../../discover/profile/sourceKeys.js';
import { expandTemplate, conditionHolds } from '../../environment/conditions.js';
import { parseDuration } from '../../text/duration.js';
import { flagWords } from '../../text/shell.js';
import type { Preparation, Source } from '../source.js';
import { sharedBuild } from './shared.js';
import { type BuildCommands, runBuild } from './steps.js';

const DEFAULT_SECONDS = 3600;

export const buildSource: Source = {
  isPresent: (_, { payload }) => isFile(join(payload, PROJECT_FILE)),

  async prepare(preparation, context) {
    const { name, payload, buildDir } = preparation;
    if (!isFile(join(payload, PROJECT_FILE))) {
      throw new SetupError(
        `no payload for ${name}: there is no ${PROJECT_FILE} in ${payload}. Install its tests, or pass --ctest-dir.`,
      );
    }
    const recipe = makeBuildCommands(preparation);
    if (buildDir !== undefined && recipe.compile)
      return { folder: await sharedBuild(buildDir, recipe, preparation, context) };
    // Tests that build their own programs wipe and rebuild them in the build folder, so runs cannot share it.
    if (buildDir !== undefined)
      context.log.info(
        { component: name },
        `${name}: its tests build their own programs, so --build-dir does not apply`,
      );
    const folder = context.supervisor.makeScratch('build');
    await runBuild(folder, recipe, { ...preparation, buildDir: undefined }, context);
    return { folder };
  },
};

function makeBuildCommands(preparation: Preparation): BuildCommands {
  const { rules, python, buildConfig } = preparation;
  const {
    generator = 'Ninja',
    variables = {},
    compile = true,
    jobs,
    timeout = DEFAULT_SECONDS,
  } = rules.build ?? {};
  const cache = {
    CMAKE_BUILD_TYPE: buildConfig,
    // Left to itself, CMake takes the newest Python that it knows of, and not the first on PATH.
    Python_EXECUTABLE: python,
    Python3_EXECUTABLE: python,
    ...cacheVariables(variables, preparation),
  };
  return {
    cmake: findCmake(preparation),
    configure: [
      `-G${generator}`,
      '--no-warn-unused-cli',
      ...Object.entries(cache).flatMap(([name, value]) => (value === undefined ? [] : `-D${name}=${value}`)),
    ],
    compile: compile
      ? [...flagWords('--config', buildConfig), ...flagWords('--parallel', jobs ?? availableParallelism())]
      : undefined,
    seconds: parseDuration(String(timeout)) ?? DEFAULT_SECONDS,
  };
}

function cacheVariables(
  variables: NonNullable<BuildKeys['variables']>,
  preparation: Preparation,
): Record<string, string> {
  const rules = Array.isArray(variables) ? variables : [{ set: variables, when: undefined }];
  const pairs = rules
    .filter(({ when }) => conditionHolds(when, preparation))
    .flatMap(({ set }) => Object.entries(set));
  return Object.fromEntries(
    pairs.map(([name, value]) => [
      name,
      typeof value === 'boolean' ? (value ? 'ON' : 'OFF') : expandTemplate(String(value), preparation),
    ]),
  );
}

/** Prefers the cmake beside ctest: being of the same version, it writes files that this ctest understands. */
function findCmake({ name, ctest, env }: Preparation): string {
  const beside = join(dirname(ctest.file), 'cmake');
  const file = isExecutable(beside) ? beside : findOnPath('cmake', env.PATH);
  if (file === undefined) throw new SetupError(`cannot build ${name}: cmake is not on PATH. Install CMake.`);
  return file;
}
