import { type Context, createContext, runInContext } from 'node:vm';
import { unlessThrown } from './errors.js';

let stage: Context | undefined;

/** Undefined if the time runs out. Only a script's time-out can interrupt a regular expression that backtracks. */
export function within<T>(milliseconds: number, work: () => T): T | undefined {
  if (milliseconds < 1) return undefined;
  const context = Object.assign((stage ??= createContext()), { work });
  return unlessThrown(() => runInContext('work()', context, { timeout: Math.ceil(milliseconds) }) as T);
}
