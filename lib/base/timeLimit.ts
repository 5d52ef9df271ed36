import { type Context, createContext, runInContext } from 'node:vm';

let stage: Context | undefined;

/** Undefined if the time runs out. Only a script's time-out can interrupt a regular expression that backtracks. */
export function within<T>(milliseconds: number, work: () => T): T | undefined {
  if (milliseconds < 1) return undefined;
  try {
    return runInContext('work()', Object.assign((stage ??= createContext()), { work }), {
      timeout: Math.ceil(milliseconds),
    }) as T;
  } catch {
    return undefined;
  }
}
