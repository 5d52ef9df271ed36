// The variables that a test sets for itself.
import type { Environment } from '../base/inputs.js';
import type { ListedTest } from '../model/listedTest.js';

export type EnvironmentProperties = Pick<
  ListedTest,
  'environment' | 'environmentModifications' | 'loadVariables'
>;

const SEPARATORS: Readonly<Record<string, string>> = { string: '', path_list: ':', cmake_list: ';' };

/** The whole environment that ctest would give the test. */
export function buildTestEnvironment(test: EnvironmentProperties, inherited: Environment): Environment {
  const all = Object.entries({ ...inherited, ...ownVariables(test, inherited) });
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

/** Only the variables that the load, ENVIRONMENT and ENVIRONMENT_MODIFICATION change. Undefined means unset. */
export function ownVariables(test: EnvironmentProperties, base: Environment): Environment {
  const declared = new Map([
    ...Object.entries(test.loadVariables ?? {}),
    ...test.environment.flatMap(splitSetting),
  ]);
  const variables = new Map(declared);
  for (const [name, change] of test.environmentModifications.flatMap(splitSetting)) {
    const [, operation = '', value = ''] = /^(\w+):(.*)$/s.exec(change) ?? [];
    const [, kind = '', end] = /^(\w+)_(append|prepend)$/.exec(operation) ?? [];
    const current = variables.has(name) ? variables.get(name) : base[name];
    if (operation === 'set') variables.set(name, value);
    else if (operation === 'unset') variables.set(name, undefined);
    else if (operation === 'reset') variables.set(name, declared.has(name) ? declared.get(name) : base[name]);
    else if (end !== undefined) {
      const parts = end === 'append' ? [current, value] : [value, current];
      variables.set(name, parts.filter(Boolean).join(SEPARATORS[kind]));
    }
  }
  return Object.fromEntries(variables);
}

/** `NAME=value` as a list of one pair, and anything else as an empty list. ctest takes any name. */
function splitSetting(text: string): [string, string][] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  return name === undefined ? [] : [[name, value]];
}

export function hasPlainName([name]: readonly [string, unknown]): boolean {
  return /^\w+$/.test(name);
}

/** Like `splitSetting`, but only for a name made of letters, digits and underscores. */
export function parseAssignment(text: string): [string, string][] {
  return splitSetting(text).filter(hasPlainName);
}
