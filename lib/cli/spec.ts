// How a command describes itself. Specs import nothing heavy, so that --help stays quick.
import type { Options } from 'yargs';
import type { Invocation } from './invocation.js';

/** Flags under a heading of --help. */
export type FlagGroups = Readonly<Record<string, Readonly<Record<string, Options>>>>;

export interface CommandSpec {
  /** In yargs' syntax: the name and the positional arguments. */
  usage: string;
  describe: string;
  positional?: { name: string; describe: string };
  flags: FlagGroups;
  /** Each is a command line without the program's name, and what it does. */
  examples: readonly (readonly [string, string])[];
  /** Loads the command's code, whose `execute` returns the exit code. */
  load: () => Promise<{ execute: (invocation: Invocation) => Promise<number> | number }>;
}

/** Every value is parsed as text and checked by `Flags`, which can say what is wrong with it. */
export function valueFlag(describe: string, alias?: string | string[]): Options {
  return { type: 'string', nargs: 1, describe, alias };
}

export function switchFlag(describe: string, alias?: string): Options {
  return { type: 'boolean', describe, alias };
}
