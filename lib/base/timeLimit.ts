import { type Context, createContext, runInContext } from 'node:vm';
import { unlessThrown } from './errors.js';

let sharedContext: Context | undefined;

/** Undefined if `work` times out or throws. A `vm` time-out is the only way to interrupt a backtracking regex. */
export function withTimeLimit<T>(milliseconds: number, work: () => T): T | undefined {
  if (milliseconds < 1) return undefined;
  const context = Object.assign((sharedContext ??= createContext()), { work });
  return unlessThrown(() => runInContext('work()', context, { timeout: Math.ceil(milliseconds) }) as T);
}
