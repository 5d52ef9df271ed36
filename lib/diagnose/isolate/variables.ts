// Points a test's environment at a mirror.
import { dirname } from 'node:path';
import { unique } from '../../base/collections.js';
import type { Environment } from '../../base/inputs.js';
import type { ListedTest } from '../../ctest/listing.js';
import type { Mirror } from './mirror.js';

type Settings = Pick<ListedTest, 'environment' | 'environmentModifications'>;

const LOADER_VARIABLES = ['LD_LIBRARY_PATH', 'LD_PRELOAD'];
const SEPARATORS: Record<string, string> = { string: '', path_list: ':', cmake_list: ';' };

export interface Redirection {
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
  test: Settings,
  inherited: Environment,
  { mirror, preloads, libraries, loaderOnly }: Redirection,
): Record<string, string> {
  const own = environmentOf(test, inherited);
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
    // A driver gets the preloads too, and has no RPATH by which to find what they need.
    LD_LIBRARY_PATH: joined([...translate(own.LD_LIBRARY_PATH), ...libraries.map((path) => dirname(path))]),
  };
}

/** What ctest would give the test. A variable that we set replaces all of that, so we have to start from it. */
export function environmentOf(test: Settings, inherited: Environment): Environment {
  const start = new Map(Object.entries(inherited));
  for (const entry of test.environment) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(entry) ?? [];
    if (name !== undefined) start.set(name, value);
  }
  const result = new Map(start);
  for (const entry of test.environmentModifications) {
    const [, name = '', operation = '', value = ''] = /^([^=]+)=(\w+):(.*)$/s.exec(entry) ?? [];
    const [, kind = '', end] = /^(\w+)_(append|prepend)$/.exec(operation) ?? [];
    if (operation === 'set') result.set(name, value);
    else if (operation === 'unset') result.delete(name);
    else if (operation === 'reset') result.set(name, start.get(name));
    else if (end !== undefined) {
      const parts = end === 'append' ? [result.get(name), value] : [value, result.get(name)];
      result.set(name, parts.filter(Boolean).join(SEPARATORS[kind]));
    }
  }
  return Object.fromEntries(result);
}
