// The words that all reports share.
import { sum } from '../base/collections.js';
import type { Diagnosis } from '../model/cause.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import {
  type OutcomeCounts,
  OUTCOMES,
  type Outcome,
  type Report,
  type TestResult,
} from '../verdict/model.js';

/** The label of the report's problems. Under --strict a problem can be why the run failed, so it is not "Unproven". */
export function problemLabel({ verdict }: Report): string {
  return verdict === 'failed' ? 'Problem' : 'Unproven';
}

export const OUTCOME_WORDS: Record<Outcome, string> = {
  passed: 'passed',
  failed: 'failed',
  timeout: 'timed out',
  crashed: 'crashed',
  'not-run': 'could not start',
  'expected-failure': 'failed as expected',
  flaky: 'flaky',
  suspicious: 'suspicious',
  interrupted: 'interrupted',
  missing: 'with no result',
  skipped: 'skipped',
  disabled: 'disabled',
};

/** `12 tests: 10 passed, 2 failed` */
export function describeCounts(counts: OutcomeCounts): string {
  const total = sum(OUTCOMES, (outcome) => counts[outcome]);
  return total === 0 ? 'no tests' : `${count(total, 'test')}: ${listCounts(counts)}`;
}

export function listCounts(counts: OutcomeCounts): string {
  return ['passed' as const, ...OUTCOMES.filter((outcome) => outcome !== 'passed')]
    .flatMap((outcome) => (counts[outcome] > 0 ? `${counts[outcome]} ${OUTCOME_WORDS[outcome]}` : []))
    .join(', ');
}

/** The notices that are not shown as alerts. */
export function plainNotices({ notices, alerts }: Report): string[] {
  return notices.filter((notice) => !alerts.includes(notice));
}

/** Nearly every failure has one of these kinds, so they do not identify a cause. */
export function isVague({ kind }: Diagnosis): boolean {
  return ['exit-code', 'failed-cases', 'failed-case', 'pattern'].includes(kind);
}

/** The cause in a sentence, led by what the output showed and followed by how the program ended. */
export function explain(explanation: string | undefined, diagnosis: Diagnosis | undefined): string {
  const text = explanation ?? '';
  if (!diagnosis) return text;
  const { summary, line, advice, exitCode, signal } = diagnosis;
  const addsCause =
    (line !== undefined || advice !== undefined) && !isVague(diagnosis) && !text.includes(summary);
  const isOnlyOutcome = text === OUTCOME_WORDS.failed || text === OUTCOME_WORDS.crashed;
  const lead = addsCause ? [summary, isOnlyOutcome ? '' : text].filter(Boolean).join(': ') : text;
  // Every framework exits with 1 when a case has failed, so that code is not worth showing.
  if (diagnosis.kind === 'failed-cases' && exitCode === 1) return lead;
  const ending = signal ?? (exitCode === undefined ? undefined : `code ${exitCode}`);
  return ending === undefined || lead.includes(ending) ? lead : `${lead} (${signal ?? `exit ${ending}`})`;
}

/** `GPU 2 of node-1`, or only the host where there was no GPU. */
export function describePlace(host: string, gpus: readonly number[]): string {
  return gpus.length === 0 ? host : `GPU${gpus.length > 1 ? 's' : ''} ${gpus.join(',')} of ${host}`;
}

export function describeWhereRun({ record, gpus }: Execution): string {
  return describePlace(record.header.host, gpus);
}

/** The framework that counted the test's cases. Records of version 1 do not name it, as they knew only GoogleTest. */
export function findFrameworkName({ parts }: TestResult): string | undefined {
  for (const { executions } of parts)
    for (const { framework, cases } of executions) if (framework ?? cases) return framework ?? 'GoogleTest';
  return undefined;
}
