// The user's flags for sbatch: those that we cannot allow, and those that the merge job needs too.
import { UsageError } from '../base/errors.js';
import type { Variables } from './submission.js';

/** The long form of a flag, and its short form if it has one. */
type Spelling = readonly [string, string?];

const RESERVED: readonly (readonly [Spelling, string])[] = [
  [['--array', '-a'], 'Use --shards, --shard and --throttle, before the --.'],
  [['--wait', '-W'], 'Put --wait before the --.'],
  [['--wrap'], 'submit writes the script.'],
  [['--test-only'], 'Use --dry-run, before the --.'],
  [['--quiet', '-Q'], 'submit has to read the job id.'],
];

const EXPORT: Spelling = ['--export'];

/** Where, for whom and how long a job may run. None of these asks for a GPU. */
const PLACEMENT: readonly Spelling[] = [
  ['--account', '-A'],
  ['--partition', '-p'],
  ['--qos', '-q'],
  ['--time', '-t'],
  ['--reservation'],
  ['--wckey'],
  ['--comment'],
  EXPORT,
  ['--mail-type'],
  ['--mail-user'],
];

/** Errors go to the first of these that is given. */
const LOGS: readonly Spelling[] = [
  ['--error', '-e'],
  ['--output', '-o'],
];

const HOLD: Spelling = ['--hold', '-H'];
const START: readonly Spelling[] = [['--begin', '-b'], ['--dependency', '-d'], ['--deadline']];

export function checkSbatchFlags(words: readonly string[]): void {
  const [first] = words;
  // sbatch would take it for the script.
  if (first !== undefined && !first.startsWith('-'))
    throw new UsageError(`"${first}" after -- is not a flag for sbatch. Name components before the --.`);
  for (const [spelling, remedy] of RESERVED) {
    const word = words.find((candidate) => spells(candidate, spelling));
    if (word !== undefined) throw new UsageError(`${word} cannot be passed to sbatch. ${remedy}`);
  }
}

/** The script of a task would override such a setting without a word, and test something else than was meant. */
export function checkExports(words: readonly string[], pinned: Variables): void {
  for (const setting of valuesOf(EXPORT, words).flatMap((list) => list.split(','))) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(setting) ?? [];
    if (!Object.hasOwn(pinned, name) || (pinned[name] ?? '') === value) continue;
    throw new UsageError(
      `--export cannot set ${name}, which selects the tests. Set it in the environment of a new submit.`,
    );
  }
}

export function placementFlags(words: readonly string[]): string[] {
  return words.filter((_, at) => belongsTo(PLACEMENT, words, at));
}

/** Where the user sends a task's errors, if not to our log. */
export function ownErrorLog(words: readonly string[]): { flag: string; pattern: string } | undefined {
  for (const spelling of LOGS) {
    const pattern = valuesOf(spelling, words).at(-1);
    if (pattern !== undefined) return { flag: spelling[0], pattern };
  }
  return undefined;
}

/** Without the flags that say when to start: by the time of a resubmission they have had their effect. */
export function lastingFlags(words: readonly string[]): string[] {
  return words.filter((word, at) => !spells(word, HOLD) && !belongsTo(START, words, at));
}

/** Whether the word is one of these flags, which all take a value, or the value of one. */
function belongsTo(flags: readonly Spelling[], words: readonly string[], at: number): boolean {
  const [before = '', word = ''] = [words[at - 1], words[at]];
  return flags.some((flag) => spells(word, flag) || flag.includes(before));
}

function valuesOf(flag: Spelling, words: readonly string[]): string[] {
  return words.flatMap((word, at) => {
    if (flag.includes(word)) return words[at + 1] ?? [];
    return spells(word, flag) ? word.replace(/^(--[^=]+=|-.)/, '') : [];
  });
}

function spells(word: string, [long, short]: Spelling): boolean {
  return word.split('=')[0] === long || (short !== undefined && word.startsWith(short));
}
