// The user's flags for sbatch: those that we cannot allow, and those that the merge job needs too.
import { UsageError } from '../base/errors.js';

/** The long form of a flag, and its short form if it has one. */
type Spelling = readonly [string, string?];

const RESERVED: readonly (readonly [Spelling, string])[] = [
  [['--array', '-a'], 'Use --shards, --shard and --throttle, before the --.'],
  [['--wait', '-W'], 'Put --wait before the --.'],
  [['--wrap'], 'submit writes the script.'],
  [['--test-only'], 'Use --dry-run, before the --.'],
  [['--quiet', '-Q'], 'submit has to read the job id.'],
];

/** Where, for whom and how long a job may run. None of these asks for a GPU. */
const PLACEMENT: readonly Spelling[] = [
  ['--account', '-A'],
  ['--partition', '-p'],
  ['--qos', '-q'],
  ['--time', '-t'],
  ['--reservation'],
  ['--wckey'],
  ['--comment'],
  ['--export'],
  ['--mail-type'],
  ['--mail-user'],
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

export function placementFlags(words: readonly string[]): string[] {
  return words.filter((_, at) => belongsTo(PLACEMENT, words, at));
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

function spells(word: string, [long, short]: Spelling): boolean {
  return word.split('=')[0] === long || (short !== undefined && word.startsWith(short));
}
