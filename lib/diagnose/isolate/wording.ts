// The words that the log and the report share.
import { dirname } from 'node:path';
import { groupBy, unique } from '../../base/collections.js';
import { OUTCOME_WORDS } from '../../report/wording.js';
import { listSome } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import type { TrialExecution } from './launch.js';
import type { Library } from './libraries.js';
import type { Trial } from './model.js';
import type { LibraryMix } from './proof.js';
import { opposite } from './stack.js';

export function libraryNames(libraries: Iterable<Library>): string[] {
  return [...libraries].map(({ name }) => name);
}

/** `the good prefix with the bad libx.so.1` */
export function describeMix({ base, swapped }: LibraryMix): string {
  const swaps = swapped.length > 0 ? ` with the ${opposite(base)} ${listSome(libraryNames(swapped), 4)}` : '';
  return `the ${base} prefix${swaps}`;
}

/** One sentence, or none. Without it the reader would take the baselines for what the test does by itself. */
export function describeForeign(libraries: readonly Library[]): string[] {
  const displaced = libraries.filter(({ foreign }) => foreign.size > 0);
  if (displaced.length === 0) return [];
  const folders = unique(displaced.flatMap(({ foreign }) => [...foreign].map((file) => dirname(file))));
  return [
    `Left to itself, the test loads ${listSome(libraryNames(displaced))} from ${listSome(folders)}, outside both prefixes; a trial counts only with the prefixes’ own copies forced on it.`,
  ];
}

function statusWord({ status }: TrialExecution): string {
  return status ? OUTCOME_WORDS[status] : 'no result';
}

export function describeExecution(execution: TrialExecution): string {
  const { detail } = execution;
  return statusWord(execution) + (detail ? ` (${truncate(detail.trim(), 200)})` : '');
}

/** `passed`, or over several runs `passed x2, failed` */
export function describeResult({ executions }: Trial): string {
  return [...groupBy(executions, statusWord)]
    .map(([word, same]) => (same.length > 1 ? `${word} x${same.length}` : word))
    .join(', ');
}
