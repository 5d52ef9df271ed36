// Paths of the build machine that do not keep a test from starting, but may keep it from working.
import { dirname, join } from 'node:path';
import { memoize } from '../../base/collections.js';
import { isFile, isInside, statIfAny } from '../../base/files.js';
import { type SetupProblem, warningProblem } from '../../preflight/problem.js';
import type { ResolvedCommand } from '../../preflight/resolvedCommand.js';
import type { InstallPaths } from './installPaths.js';
import { collectProblems } from './collectProblems.js';

/** An absolute path as a word, as an option's value or in a list. */
const PATH_IN_TEXT = /(?<=^|[=:;,\s"']|^-[A-Za-z])(?:\/[\w.+@-]+){2,}/g;

export function checkBuildPaths(commands: readonly ResolvedCommand[], install: InstallPaths): SetupProblem[] {
  const examples = new Map<string, string>();
  const checkAbsent = memoize((path: string): SetupProblem[] => {
    const root = install.isTransient(path) ? undefined : install.absentRoot(path);
    if (root === undefined) return [];
    if (!examples.has(root)) examples.set(root, path);
    return [
      warningProblem(
        'build-path',
        `arguments or variables name paths below ${root}, which does not exist, such as ${examples.get(root) ?? path}`,
        `If they are baked in from the build machine, install tests that use relative paths, or make ${root} lead to the same files here.`,
      ),
    ];
  });
  const checkForeign = memoize((path: string): SetupProblem[] => {
    if (!path.startsWith('/') || install.owns(path) || !statIfAny(path)) return [];
    const tree = install.otherInstall(path) ?? buildTreeAround(path);
    if (tree === undefined || isInside(install.component.payload, tree)) return [];
    return [
      warningProblem(
        'build-path',
        `programs or working directories lie in ${tree}, another install or build tree, so that is what gets tested`,
        'Install tests that use relative paths.',
      ),
    ];
  });
  return collectProblems(commands, ({ test, program, args }) => {
    const texts = [
      ...(test.command?.slice(1) ?? args),
      ...test.environment,
      ...test.environmentModifications,
    ];
    const paths = texts.flatMap((text) => text.match(PATH_IN_TEXT) ?? []).filter((path) => path !== program);
    return [...paths.flatMap(checkAbsent), ...checkForeign(program), ...checkForeign(test.workingDirectory)];
  });
}

function buildTreeAround(path: string): string | undefined {
  if (path === '/') return undefined;
  return isFile(join(path, 'CMakeCache.txt')) ? path : buildTreeAround(dirname(path));
}
