// The variables that a test sets for itself.
import type { Environment } from '../base/inputs.js';
import type { Test } from '../plan/tests.js';

const SEPARATORS: Readonly<Record<string, string>> = { string: '', path_list: ':', cmake_list: ';' };

/** Only the variables that its ENVIRONMENT and ENVIRONMENT_MODIFICATION touch. Undefined means unset. */
export function ownVariables(test: Test, base: Environment): Environment {
  const declared = new Map(test.environment.flatMap(parseAssignment));
  const variables = new Map<string, string | undefined>(declared);
  for (const [name, change] of test.environmentModifications.flatMap(parseAssignment)) {
    const [, operation = '', value = ''] = /^(\w+):(.*)$/s.exec(change) ?? [];
    const [, kind = '', end] = /^(\w+)_(append|prepend)$/.exec(operation) ?? [];
    const current = variables.has(name) ? variables.get(name) : base[name];
    if (operation === 'set') variables.set(name, value);
    else if (operation === 'unset') variables.set(name, undefined);
    else if (operation === 'reset') variables.set(name, declared.get(name) ?? base[name]);
    else if (end !== undefined) {
      const parts = end === 'append' ? [current, value] : [value, current];
      variables.set(name, parts.filter(Boolean).join(SEPARATORS[kind]));
    }
  }
  return Object.fromEntries(variables);
}

/** `NAME=value` as a list of one pair, and anything else as an empty list. */
export function parseAssignment(text: string): [string, string][] {
  const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  return name === undefined ? [] : [[name, value]];
}
