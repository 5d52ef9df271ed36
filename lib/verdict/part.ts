// Turns a part's ledger into its outcome and explanation, from its processes, its cases and its gaps.
import { groupBy, memoize, sum, unique } from '../base/collections.js';
import { allSkipped } from '../model/cases.js';
import type { Slice } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { findWorst } from './attempts.js';
import { FAILURE_WORDS } from './caseLedger.js';
import { type ExecutionHistory, withoutEasedRuns } from './history.js';
import { findKnownFailure, formatReason } from './knownFailures.js';
import { type Gap, Ledger, type ProcessFailure } from './ledger.js';
import { type JudgedCase, type Outcome, type Part, type ProcessOutcome, needsRerun } from './model.js';
import { findProvisional } from './provisional.js';
import { type Round, combineRounds, roundsIn } from './rounds.js';

/** With more reasons for known failures than this, an explanation gives only the count, to stay short. */
const MOST_REASONS = 3;
/** An explanation has to fit a line or two of a report. */
const MOST_SENTENCES = 4;

type PartOutcome = Pick<Part, 'outcome' | 'deciding' | 'explanation'>;

/** What the plan asks of a part. */
interface PartPlan {
  shard: number;
  slice?: Slice;
  rounds: number;
  /** The explanation to give if no execution was started. */
  whyMissing: string;
}

export function judgePart(whole: ExecutionHistory, { shard, slice, rounds, whyMissing }: PartPlan): Part {
  const { eased, ...history } = withoutEasedRuns(whole);
  const judge = (own: ExecutionHistory): Round =>
    own.executions.length + own.owed.length > 0
      ? judgeLedger(new Ledger(own), whyMissing)
      : neverStarted(whyMissing);
  const isRepeated = rounds > 1 || history.executions.some(({ round }) => round !== undefined);
  const result = isRepeated ? combineRounds(roundsIn(history).map(judge), rounds) : judge(history);
  const remark =
    eased !== undefined && needsRerun(result.outcome)
      ? `a later run with ${eased} does not count`
      : undefined;
  return {
    shard,
    slice,
    outcome: result.outcome,
    executions: history.executions,
    counted: result.counted,
    deciding: result.deciding,
    explanation:
      remark === undefined ? result.explanation : `${result.explanation ?? result.outcome}; ${remark}`,
    caseResults: result.caseResults,
    processOutcomes: result.processOutcomes,
    eased: remark,
    cases: result.cases,
    lacksCases: result.lacksCases,
    knownFailure: result.knownFailure,
    rate: result.rate,
    roundsLeft: result.roundsLeft,
    history: needsRerun(result.outcome) && !isRepeated ? history : undefined,
  };
}

/** Cached, since a stopped run can leave 50,000 such parts. */
const neverStarted = memoize((why: string): Round =>
  judgeLedger(new Ledger({ executions: [], superseded: 0, owed: [], doubts: new Map() }), why),
);

function judgeLedger({ counted, gaps, failures, cases: caseLedger }: Ledger, whyMissing: string): Round {
  const neverRan = Math.max(0, sum(gaps, countMissing) - caseLedger.ranElsewhere);
  // No execution and no gap: the share holds no case, so it was divided into no portions.
  const isEmpty = counted.length + gaps.length === 0;
  const none = { ran: 0, passed: 0, skipped: 0, failed: 0, missing: 0 };
  const totals = caseLedger.totals ?? (isEmpty || neverRan > 0 ? none : undefined);
  const cases = totals && { ...totals, missing: totals.missing + neverRan };
  const processOutcomes = [
    ...failures.map(toProcessOutcome),
    ...counted.flatMap((deciding): ProcessOutcome[] =>
      deciding.suspicion === undefined
        ? []
        : [{ outcome: 'suspicious', deciding, explanation: deciding.suspicion }],
    ),
  ];
  const outcomes = [
    ...outcomesFromCases(caseLedger.judged),
    ...processOutcomes,
    ...outcomesFromGaps(gaps, neverRan),
  ];
  if (!outcomes.some(({ outcome }) => needsRerun(outcome))) {
    const provisional = findProvisional(caseLedger);
    const deciding = provisional[0]?.execution;
    const amount = provisional.every(({ name }) => name !== undefined)
      ? count(provisional.length, 'case')
      : 'some cases';
    const explanation =
      provisional[0]?.line === undefined
        ? 'its driver never got to its end, and may have more programs to start'
        : deciding?.end === 'unknown'
          ? `${amount} passed beside a failed case, without confirmation (see trustExitCode in profiles)`
          : `${amount} passed in a process that did not end cleanly, without confirmation`;
    if (deciding) outcomes.push({ outcome: 'missing', deciding, explanation });
  }

  const worst = findWorst(outcomes, ({ outcome }) => outcome) ?? plainResult(counted, cases);
  const sentences = unique([worst, ...outcomes].flatMap(({ explanation }) => explanation ?? []));
  const deciding = worst.deciding ?? counted.find(({ unreached }) => unreached) ?? counted[0];
  return {
    outcome: worst.outcome,
    counted,
    deciding,
    explanation:
      sentences.slice(0, MOST_SENTENCES).join('; ') || (worst.outcome === 'missing' ? whyMissing : undefined),
    caseResults: caseLedger.judged,
    processOutcomes: processOutcomes.length > 0 ? processOutcomes : undefined,
    cases,
    lacksCases: gaps.length > 0,
    knownFailure: deciding && findKnownFailure(deciding),
  };
}

function plainResult(counted: readonly Execution[], cases: Part['cases']): PartOutcome {
  const deciding = counted.find(({ status }) => status !== 'skipped') ?? counted[0];
  if (allSkipped(cases)) return { outcome: 'skipped', deciding: counted.find((own) => own.cases?.skipped) };
  const { status, cause } = deciding ?? {};
  return status === 'skipped' || status === 'disabled'
    ? { outcome: status, deciding, explanation: cause }
    : { outcome: 'passed', deciding };
}

/** The entry of `--known-failures` that names the whole test, if it excuses this failure. */
export function excuseFor({ outcome, deciding }: ProcessFailure): Part['knownFailure'] {
  const known = findKnownFailure(deciding);
  return (outcome === 'flaky' ? known?.flaky : outcome !== 'not-run') ? known : undefined;
}

function toProcessOutcome(failure: ProcessFailure): ProcessOutcome {
  const { outcome, deciding, history } = failure;
  const explanation =
    outcome === 'flaky'
      ? `flaky: it ${history ?? ''}`
      : [deciding.cause, history].filter(Boolean).join('; ') || undefined;
  const known = excuseFor(failure);
  if (!known) return { outcome, deciding, explanation };
  return {
    outcome: 'expected-failure',
    deciding,
    explanation: `known failure: ${formatReason(known)} (${explanation ?? outcome})`,
  };
}

function outcomesFromCases(judged: readonly JudgedCase[]): PartOutcome[] {
  return [...groupBy(judged, ({ outcome }) => outcome)].map(([outcome, same]) => {
    const { execution, explanation } = same[0];
    const reasons = unique(
      same.flatMap(({ knownFailure }) => (knownFailure ? formatReason(knownFailure) : [])),
    );
    const cases = count(same.length, execution.framework ? `${execution.framework} case` : 'case');
    const explanations: Partial<Record<Outcome, string>> = {
      failed: execution.overruled ? execution.cause : undefined,
      flaky: `flaky: ${cases} failed and then passed`,
      missing: `no result for ${cases}: ${explanation}`,
      'expected-failure':
        reasons.length <= MOST_REASONS
          ? `known failure: ${reasons.join('; ')} (${cases} failed)`
          : `${cases} failed as expected`,
    };
    return {
      outcome,
      deciding: execution,
      explanation: explanations[outcome] ?? `${cases} ${FAILURE_WORDS[outcome] ?? outcome}`,
    };
  });
}

function outcomesFromGaps(gaps: readonly Gap[], neverRan: number): PartOutcome[] {
  return gaps.flatMap(({ portion, execution: deciding, why }): PartOutcome[] => {
    const isStopped = deciding?.status === 'interrupted';
    const own: PartOutcome[] =
      isStopped || why !== undefined
        ? [{ outcome: isStopped ? 'interrupted' : 'missing', deciding, explanation: why ?? deciding?.cause }]
        : [];
    const hasBegun = portion !== undefined || deciding?.unreached !== undefined;
    if (own.length > 0 && (why !== undefined || !hasBegun)) return own;
    const amount = neverRan > 0 ? count(neverRan, 'case') : 'some cases';
    return [...own, { outcome: 'missing', explanation: hasBegun ? `${amount} never ran` : undefined }];
  });
}

/** How many cases the gap holds, as far as that is known. */
function countMissing({ portion, execution, why }: Gap): number {
  const { cases, unreached, caseResults } = execution ?? {};
  if (why !== undefined) return portion?.count ?? (cases?.ran ?? 0) + (unreached?.count ?? 0);
  return unreached?.count ?? Math.max(0, (portion?.count ?? 0) - (cases?.ran ?? caseResults?.length ?? 0));
}
