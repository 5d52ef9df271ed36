// What one of Catch2's reporters said, and what follows from it for each case.
import { type CaseResult, type CaseCounts, countCase, noCases } from '../../model/cases.js';
import { truncate } from '../../text/printable.js';

export interface ReportedCase {
  /** The console reporter wraps a long name, so its spaces may be wrong. See `nameFinder`. */
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  message?: string;
  seconds?: number;
}

export interface Catch2Report {
  /** Undefined if the run never gave its totals. A case that failed as expected counts as passed. */
  totals?: CaseCounts;
  /** How many [!mayfail] or [!shouldfail] cases failed. The console prints them like any other failure. */
  expectedFailures: number;
  /** A case may be mentioned many times, and one that passed not at all. */
  mentions: ReportedCase[];
  /** The case that got a fatal signal. The totals count it as failed. */
  fatal?: string;
}

const LONGEST_MESSAGE = 4000;
/** Our reports show only the first lines of a message, so these labels are joined to the line that follows. */
const LABEL = /(FAILED:|with (?:expansion|messages?):)\n *(?!in the section )/g;
const SEVERITY = ['passed', 'skipped', 'failed'];

export const FATAL_SIGNAL = /^\s*SIG[A-Z]+ - .* signal$/m;

/** A key for a name that is the same wherever Catch2 wrapped it. */
export function squash(name: string): string {
  return name.replace(/[\s-]/g, '');
}

/** Finds the real name behind one that may have been wrapped. */
export function nameFinder(names: readonly string[]): (shown: string) => string {
  const exact = new Set(names);
  const squashed = new Map(names.map((name) => [squash(name), name]));
  return (shown) => (exact.has(shown) ? shown : (squashed.get(squash(shown)) ?? shown));
}

/** One result for each case that is mentioned: its worst status, with all the messages of that status. */
export function collectResults(mentions: readonly ReportedCase[]): Map<string, CaseResult> {
  const results = new Map<string, CaseResult>();
  for (const { name, status, message, seconds = 0 } of mentions) {
    const result = results.get(name) ?? { name, status, seconds };
    results.set(name, result);
    const worse = SEVERITY.indexOf(status) - SEVERITY.indexOf(result.status);
    if (worse < 0) continue;
    const messages = [worse === 0 && result.message, message?.replace(LABEL, '$1 ')].filter(Boolean);
    result.status = status;
    result.seconds = Math.max(result.seconds, seconds);
    result.message = truncate(messages.join('\n\n'), LONGEST_MESSAGE) || undefined;
  }
  return results;
}

export function countResults(results: Iterable<CaseResult>): CaseCounts {
  const cases = noCases();
  for (const { status } of results) countCase(cases, status);
  return cases;
}
