// Points a test's environment at a mirror.
import { dirname } from 'node:path';
import { unique } from '../../base/collections.js';
import type { Environment } from '../../base/inputs.js';
import { type EnvironmentProperties, buildTestEnvironment } from '../../ctest/testVariables.js';
import type { Mirror } from './mirror.js';

const LOADER_VARIABLES = ['LD_LIBRARY_PATH', 'LD_PRELOAD'];

interface Redirection {
  mirror: Mirror;
  /** Paths in the mirror to load before anything else. */
  preloads: readonly string[];
  /** The paths of all libraries in the mirror. */
  libraries: readonly string[];
  /** Leaves ROCM_PATH and the like on the real prefix. */
  loaderOnly: boolean;
}

/** The variables to set on top of those that the test has anyway. */
export function redirectVariables(
  test: EnvironmentProperties,
  inherited: Environment,
  { mirror, preloads, libraries, loaderOnly }: Redirection,
): Record<string, string> {
  // A variable that we set replaces the value that ctest would give the test, so start from that value.
  const own = buildTestEnvironment(test, inherited);
  const translate = (value = ''): string[] => value.split(':').map((path) => mirror.translate(path));
  const variables = Object.fromEntries(
    Object.entries(own)
      .filter(([name]) => !loaderOnly || LOADER_VARIABLES.includes(name))
      .map(([name, value]): [string, string] => [name, translate(value).join(':')])
      .filter(([name, value]) => value !== (own[name] ?? '')),
  );
  if (preloads.length === 0) return variables;
  const joined = (paths: string[]): string => unique(paths.filter(Boolean)).join(':');
  return {
    ...variables,
    // What the test preloads stays first: a sanitizer's runtime insists on that.
    LD_PRELOAD: joined([...translate(own.LD_PRELOAD), ...preloads]),
    // A driver gets the preloads too, and has no RPATH with which to find their dependencies.
    LD_LIBRARY_PATH: joined([...translate(own.LD_LIBRARY_PATH), ...libraries.map((path) => dirname(path))]),
  };
}
