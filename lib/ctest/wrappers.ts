// Finds the real command behind a wrapper such as `env`, `timeout` or `nice`.
import { basename } from 'node:path';
import type { Environment } from '../base/inputs.js';
import { parseAssignment } from './testVariables.js';

/** A program's known options. Unknown ones are never skipped: they could take a value, or change the lookup. */
export interface Syntax {
  /** Options that are complete in one argument. */
  flag?: RegExp;
  /** Options whose value is the next word. */
  valued?: RegExp;
}

interface UnwrappedCommand {
  words: readonly string[];
  /** The variables that the wrapper sets. An undefined value means unset. */
  assigned: Environment;
}

const WRAPPERS = new Map<string, Syntax & { ownOperands?: number }>([
  [
    'timeout',
    {
      flag: /^(-v|-[ks].+|--(foreground|preserve-status|verbose|(kill-after|signal)=.+))$/,
      valued: /^(-[ks]|--kill-after|--signal)$/,
      ownOperands: 1,
    },
  ],
  ['nice', { flag: /^(-n?-?\d+|--adjustment=.+)$/, valued: /^(-n|--adjustment)$/ }],
  ['nohup', {}],
  ['stdbuf', { flag: /^(-[ioe].+|--(input|output|error)=.+)$/, valued: /^-[ioe]$/ }],
]);

/** The command behind one wrapper. Undefined if the program is no wrapper, or its options are not understood. */
export function unwrap([program = '', ...args]: readonly string[]): UnwrappedCommand | undefined {
  const name = basename(program);
  if (name === 'env') return unwrapEnv(args);
  if (name === 'cmake') return args[0] === '-E' && args[1] === 'env' ? unwrapEnv(args.slice(2)) : undefined;
  const syntax = WRAPPERS.get(name);
  const words = syntax ? findOperands(args, syntax).slice(syntax.ownOperands) : [];
  return words.length > 0 ? { words, assigned: {} } : undefined;
}

/** The arguments after the leading options. Empty if one of the options is unknown. */
export function findOperands(args: readonly string[], syntax: Syntax): readonly string[] {
  const rest = args.slice(skipOptions(args, syntax));
  if (rest[0] === '--') return rest.slice(1);
  return /^[-+]/.test(rest[0] ?? '') ? [] : rest;
}

/** The position of the first word that is not a known option or its value. */
export function skipOptions(args: readonly string[], { flag, valued }: Syntax): number {
  let at = 0;
  for (let word; (word = args[at]) !== undefined; at++) {
    if (valued?.test(word)) at++;
    else if (!flag?.test(word)) break;
  }
  return at;
}

function unwrapEnv(args: readonly string[]): UnwrappedCommand | undefined {
  const assigned = new Map<string, string | undefined>();
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? '';
    const unset = /^(-u|--unset)$/.test(word) ? args[++at] : /^(?:-u|--unset=)(.+)$/.exec(word)?.[1];
    const [assignment] = parseAssignment(word);
    if (unset !== undefined) assigned.set(unset, undefined);
    else if (assignment) assigned.set(...assignment);
    else if (word === '--') continue;
    // A word with "=" that is no plain assignment, such as a.b=1, is not the program either.
    else if (/^-|=/.test(word)) return undefined;
    else return { words: args.slice(at), assigned: Object.fromEntries(assigned) };
  }
  return undefined;
}
