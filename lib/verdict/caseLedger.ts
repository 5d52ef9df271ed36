// The ledger's entries by case name. A test can have a million cases, so a plain pass or skip gets no entry.
import { isFile } from '../base/files.js';
import { type CaseResult, type CaseStatus, type CaseCounts, isTroubled } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import { NO_FAILURES, readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { type Attempt, judgeAttempts, worstFirst } from './attempts.js';
import type { OrderedExecution } from './history.js';
import { excuseCases } from './knownFailures.js';
import { type CaseTotals, JudgedCase, type Outcome } from './model.js';

export const FAILURE_WORDS: Partial<Record<Outcome, string>> = {
  failed: 'failed',
  crashed: 'crashed',
  timeout: 'timed out',
};

interface CaseSources {
  /** Sorted by attempt. */
  ordered: readonly OrderedExecution[];
  /** Whether the execution's passes and skips are results. */
  counts: (attempt: OrderedExecution) => boolean;
  /** The executions that together ran the cases. */
  counted: readonly OrderedExecution[];
  /** The counted executions left no case out. */
  isComplete: boolean;
}

export interface CaseLedger extends CaseSources {
  /** Worst first. */
  judged: readonly JudgedCase[];
  totals?: CaseTotals;
  /** How many cases in the totals ran only in uncounted executions. The gaps may hold those cases too. */
  ranElsewhere: number;
  entries: ReadonlyMap<string, CaseEntry>;
}

/** One result of a case. A linked list, not an array: most cases have one result, and there can be 500,000 cases. */
interface CaseEntry {
  result: CaseResult;
  source: OrderedExecution;
  before?: CaseEntry;
}

/** One array for all parts that have only plain passes and skips. There can be hundreds of thousands of parts. */
export const NO_CASES: readonly JudgedCase[] = [];

/** Whether its failed cases are known by name. False after a pass: those cases belong to programs that it started. */
export function namesItsFailures({ status, caseResults, whyUnobserved }: Execution): boolean {
  return caseResults !== undefined && whyUnobserved === undefined && status !== 'passed';
}

export function judgeCases(sources: CaseSources): CaseLedger {
  const { ordered, counts } = sources;
  const entries = new Map<string, CaseEntry>();
  const failuresEntered = new Set<Execution>();
  const enter = (result: CaseResult, source: OrderedExecution): void =>
    void entries.set(result.name, { result, source, before: entries.get(result.name) });
  // Only the record is read to find the cases that need an entry.
  for (const source of ordered) {
    const { execution } = source;
    const takesFailures = namesItsFailures(execution) && (!execution.voided || counts(source));
    let failures = 0;
    for (const result of execution.caseResults ?? []) {
      const hasFailed = isFailure(result.status);
      if (hasFailed ? takesFailures : (result.flaky ?? (isTroubled(result) && counts(source))))
        enter(result, source);
      if (hasFailed && takesFailures) failures++;
    }
    if (failures === execution.cases?.failed) failuresEntered.add(execution);
  }
  // The passes and skips of those cases in other executions may be only in the case files.
  for (const source of entries.size > 0 && ordered.length > 1 ? ordered.filter(counts) : []) {
    for (const result of readCaseResults(source.execution)) {
      const entry = entries.get(result.name);
      if (entry && !isFailure(result.status) && !listChain(entry).some((link) => link.source === source))
        enter(result, source);
    }
  }

  const judged: JudgedCase[] = [];
  const totals = countOthers(sources, entries, failuresEntered);
  const counted = new Set(sources.counted);
  let ranElsewhere = 0;
  for (const entry of entries.values()) {
    const chain = listChain(entry);
    const judgedCase = judgeCase(chain, sources);
    if (judgedCase && !chain.some(({ source }) => counted.has(source))) ranElsewhere++;
    if (typeof judgedCase === 'object') judged.push(judgedCase);
    const outcome = typeof judgedCase === 'object' ? judgedCase.outcome : judgedCase;
    if (totals && outcome) totals[totalFor(outcome)]++;
  }
  if (totals) totals.ran = totals.passed + totals.skipped + totals.failed;
  return {
    ...sources,
    entries,
    totals,
    ranElsewhere,
    judged: judged.length > 0 ? excuseCases(judged) : NO_CASES,
  };
}

/** Every case that the execution ran. Without its case file, only those in the record. */
export function* readCaseResults({ caseFile, caseResults = [] }: Execution): Generator<CaseResult> {
  let first = true;
  for (const line of caseFile === undefined ? [] : readCaseFile(caseFile)) {
    yield first ? { ...line, first } : line;
    first = false;
  }
  if (first) yield* caseResults;
}

/** Oldest first. */
export function listChain(entry: CaseEntry): CaseEntry[] {
  if (!entry.before) return [entry];
  const chain: CaseEntry[] = [];
  for (let link: CaseEntry | undefined = entry; link; link = link.before) chain.unshift(link);
  return chain.sort((a, b) => a.source.order - b.source.order);
}

export function isRealFailure({ result, source }: CaseEntry): boolean {
  return isFailure(result.status) && !source.execution.voided;
}

function totalFor(outcome: Outcome): Exclude<keyof CaseTotals, 'ran'> {
  if (outcome === 'passed' || outcome === 'flaky') return 'passed';
  return outcome === 'skipped' || outcome === 'missing' ? outcome : 'failed';
}

/**
 * Counts the cases that have no entry, each once. `failuresEntered` are the executions whose failures all have an
 * entry, so that their failures need not be read.
 */
function countOthers(
  { counted }: CaseSources,
  entries: ReadonlyMap<string, CaseEntry>,
  failuresEntered: ReadonlySet<Execution>,
): CaseTotals | undefined {
  if (entries.size === 0 && !counted.some(({ execution }) => execution.cases)) return undefined;
  const totals = { ran: 0, passed: 0, skipped: 0, failed: 0, missing: 0 };
  // In records of version 2, slices resumed a driver after a crash, and could not leave out the cases before it.
  const hasRepeats = counted.some(
    ({ execution: { portion } }) => portion?.reason === 'resume' && portion.slice,
  );
  const seen = new Set<string>();
  for (const { execution } of counted) {
    if (!execution.cases) continue;
    const own: CaseCounts = { ...execution.cases };
    const { caseFile = '' } = execution;
    const skipsFailures = failuresEntered.has(execution) && own.failed > 0 && isFile(caseFile);
    if (skipsFailures) own.failed = 0;
    const hasOthers = entries.size > 0 || hasRepeats;
    const results = skipsFailures
      ? readCaseFile(caseFile, NO_FAILURES)
      : hasOthers
        ? readCaseResults(execution)
        : [];
    for (const { name, status } of results) {
      if (entries.has(name) || seen.has(name)) own[totalFor(status) as keyof CaseCounts]--;
      else if (hasRepeats && execution.end !== 'clean') seen.add(name);
    }
    for (const kind of ['passed', 'skipped', 'failed'] as const) totals[kind] += Math.max(0, own[kind]);
  }
  const assumed = assumedStatus(counted);
  for (const entry of assumed ? entries.values() : [])
    if (listChain(entry).every(({ source }) => source.superseded) && assumed && totals[assumed] > 0)
      totals[assumed]--;
  return totals;
}

/** The status to assume for a case when a case file is lost: passed, unless the counts hold a skip. */
function assumedStatus(counted: readonly OrderedExecution[]): 'passed' | 'skipped' | undefined {
  const executions = counted.map(({ execution }) => execution);
  if (!executions.some(({ caseFile, cases }) => cases?.passed && !isFile(caseFile ?? ''))) return undefined;
  return executions.some(({ status, cases }) => status === 'skipped' || cases?.skipped)
    ? 'skipped'
    : 'passed';
}

/** Returns only the status for a plain pass or skip, and undefined for a case that ran only in a superseded run. */
function judgeCase(
  chain: readonly CaseEntry[],
  { counted, isComplete }: CaseSources,
): JudgedCase | CaseStatus | undefined {
  const last = chain.at(-1) as CaseEntry;
  const attempts: (Attempt & { link: CaseEntry })[] = [];
  for (const link of chain) {
    const { result, source } = link;
    const isNoResult = isFailure(result.status)
      ? !isRealFailure(link)
      : result.status === 'skipped' && isTroubled(result);
    if (isNoResult) continue;
    const attempt = { status: result.status, superseded: source.superseded, link };
    const previous = attempts.at(-1);
    // If a case runs twice in one attempt, its worst result counts.
    if (previous?.link.source.order !== source.order) attempts.push(attempt);
    else if (worstFirst({ outcome: attempt.status }, { outcome: previous.status }) < 0)
      attempts[attempts.length - 1] = attempt;
  }
  const failure = chain.findLast(isRealFailure);
  // A later run of the shard that leaves a failed case out does not mend it.
  if (failure && isComplete && attempts.every(({ superseded }) => superseded))
    attempts.push({ status: assumedStatus(counted) ?? 'skipped', link: failure });

  const decision = judgeAttempts(attempts);
  if (!decision) {
    if (last.source.superseded) return undefined;
    const why = isFailure(last.result.status)
      ? 'it failed only on a GPU that was then retired'
      : `it was skipped, but for a fault: ${last.result.diagnosis?.summary ?? ''}`;
    return createJudgedCase(last, chain, 'missing', why);
  }
  const { outcome, deciding, history } = decision;
  if (failure && outcome === 'flaky') {
    const alone = deciding.link.result.first && !failure.result.first;
    const remark = alone ? '; it passed alone after failing behind other cases' : '';
    return createJudgedCase(failure, chain, outcome, `flaky: it ${history ?? ''}${remark}`);
  }
  if (!isFailure(outcome)) {
    const retried = chain.findLast(({ result }) => result.flaky);
    if (retried)
      return createJudgedCase(
        retried,
        chain,
        'flaky',
        'flaky: it passed only when its framework ran it again',
      );
    return deciding.link.result.status;
  }
  const word = FAILURE_WORDS[outcome] ?? outcome;
  return createJudgedCase(
    deciding.link,
    chain,
    outcome,
    !history ? word : outcome === 'failed' ? history : `${word}; ${history}`,
  );
}

function createJudgedCase(
  { result, source }: CaseEntry,
  chain: readonly CaseEntry[],
  outcome: Outcome,
  explanation: string,
): JudgedCase {
  const position =
    result.position ?? chain.find((link) => link.result.position !== undefined)?.result.position;
  const located = position === result.position ? result : { ...result, position };
  return new JudgedCase(located, source.execution, outcome, explanation);
}
