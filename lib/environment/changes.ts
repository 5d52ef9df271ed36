import { delimiter } from 'node:path';
import type { Environment } from '../base/inputs.js';

/** One change to the inherited environment. It holds only what we add, never an inherited value. */
export type VariableChange =
  /** `printed`: the value comes from a command, which may have printed an inherited secret. */
  | { action: 'set' | 'prepend'; name: string; value: string; printed?: boolean }
  | { action: 'unset'; name: string; reason: string };

export function applyChanges(env: Environment, changes: readonly VariableChange[]): Environment {
  const result = new Map(Object.entries(env));
  for (const change of changes) {
    if (change.action === 'unset') result.delete(change.name);
    else if (change.action === 'set') result.set(change.name, change.value);
    else {
      // An empty element would put the working directory on the search path.
      const elements = [change.value, result.get(change.name) ?? ''].flatMap((list) => list.split(delimiter));
      result.set(change.name, elements.filter(Boolean).join(delimiter));
    }
  }
  return Object.fromEntries(result);
}

export function prependPaths(name: string, paths: readonly string[]): VariableChange[] {
  return paths.length === 0 ? [] : [{ action: 'prepend', name, value: paths.join(delimiter) }];
}
