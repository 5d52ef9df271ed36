// How a command describes itself. Specs import nothing heavy, so that --help stays quick.
import type { Options } from 'yargs';
import type { Invocation } from './invocation.js';

/** Shell completions for a value: a fixed list, or the kind of thing to look up. */
export type Suggestions = readonly string[] | 'files' | 'folders' | 'components' | 'tiers';

export interface Flag extends Options {
  suggest?: Suggestions;
  /** Completion and the docs offer only its `--no-` form. */
  onByDefault?: boolean;
  /** The value that the flag has when it is given without one. */
  bare?: string;
}

/** Flags under a heading of --help. */
export type FlagGroups = Readonly<Record<string, Readonly<Record<string, Flag>>>>;

export interface CommandSpec {
  /** In yargs' syntax: the name and the positional arguments. */
  usage: string;
  describe: string;
  positional?: { name: string; describe: string; suggest?: Suggestions };
  /** Added to the error for too many arguments. */
  extraArgumentsHint?: string;
  flags: FlagGroups;
  /**
   * Set by a command that only reads stored results: the argument that names their folder. Its flags select no tests
   * to run, so all that it takes from `--config` is `output-dir`, as the default of this argument.
   */
  resultsArgument?: string;
  /** Each is a command line without the program's name, and what it does. */
  examples: readonly (readonly [string, string])[];
  /** Loads the command's code, whose `execute` returns the exit code. */
  load: () => Promise<{ execute: (invocation: Invocation) => Promise<number> | number }>;
}

/** Every value is parsed as text and checked by `Flags`, which can say what is wrong with it. */
export function valueFlag(describe: string, alias?: string | string[]): Flag {
  return { type: 'string', nargs: 1, describe, alias };
}

export function switchFlag(describe: string, alias?: string): Flag {
  return { type: 'boolean', describe, alias };
}

/** A flag with a value that a shell can complete. */
export function suggestingFlag(suggest: Suggestions, describe: string, alias?: string): Flag {
  return { ...valueFlag(describe, alias), suggest };
}

export function omitFlags(groups: FlagGroups, ...names: string[]): FlagGroups {
  return mapFlags(groups, (name, flag) => (names.includes(name) ? [] : [[name, flag]]));
}

/** Moves the named flags into a new first group. */
export function moveToFront(groups: FlagGroups, heading: string, ...names: string[]): FlagGroups {
  const all = Object.values(groups).flatMap((flags) => Object.entries(flags));
  const leading = names.flatMap((name) => all.filter(([own]) => own === name));
  return { [heading]: Object.fromEntries(leading), ...omitFlags(groups, ...names) };
}

/** For flags that a command has no use for, but has to accept because scripts pass them. --help leaves them out. */
export function hideFlags(groups: FlagGroups, ...names: string[]): FlagGroups {
  return mapFlags(groups, (name, flag) => [[name, names.includes(name) ? { ...flag, hidden: true } : flag]]);
}

function mapFlags(groups: FlagGroups, change: (name: string, flag: Flag) => [string, Flag][]): FlagGroups {
  return Object.fromEntries(
    Object.entries(groups).map(([heading, flags]) => [
      heading,
      Object.fromEntries(Object.entries(flags).flatMap(([name, flag]) => change(name, flag))),
    ]),
  );
}
