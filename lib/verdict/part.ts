// The result of one part: that of its root and portions, and that of its cases, together.
import { groupBy, unique } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { worstOf } from './attempts.js';
import { totalsOf } from './caseTotals.js';
import { FAILURE_WORDS, judgeCases } from './caseVerdicts.js';
import { type History, type Placed, isExecution, place, withoutEasedRuns } from './history.js';
import { excuseCases, knownFailureOf } from './knownFailures.js';
import { type CaseVerdict, type Outcome, type Part, hasNoResult, needsRerun } from './model.js';
import { type Branch, branchesOf, judgeTree } from './portions.js';
import { type Round, combineRounds } from './rounds.js';

/** Shared by all parts without any, of which there can be hundreds of thousands. */
export const NO_CASES: readonly CaseVerdict[] = [];

const MOST_REASONS = 3;

type Finding = Pick<Part, 'outcome' | 'deciding' | 'explanation'>;

/** `whyMissing` explains a part that nothing was started for. */
export function judgePart(whole: History, shard: number, whyMissing: string): Part {
  const { eased, ...history } = withoutEasedRuns(whole);
  const placed = place(history);
  const isRepeated = placed.some(({ step, superseded }) => !superseded && step.round !== undefined);
  const judge = (steps: readonly Placed[]): Round => judgeRound(steps, history, isRepeated, whyMissing);
  const rounds = groupBy(placed, ({ step, superseded }) => (superseded ? 1 : (step.round ?? 1)));
  const later = [...rounds].flatMap(([round, steps]) => (round === 1 ? [] : judge(steps)));
  const first = judge(rounds.get(1) ?? []);
  const result = isRepeated ? combineRounds(first, later) : first;
  return {
    shard,
    slice: history.slice,
    outcome: result.outcome,
    executions: history.steps.filter(isExecution),
    counted: result.counted,
    deciding: result.deciding,
    explanation:
      eased !== undefined && isFailure(result.outcome)
        ? `${result.explanation ?? result.outcome}; a later run with ${eased} does not count`
        : result.explanation,
    caseResults: result.caseResults,
    cases: result.cases,
    knownFailure: result.knownFailure,
    openPortions: result.openPortions,
    rate: result.rate,
  };
}

function judgeRound(
  steps: readonly Placed[],
  { slice }: History,
  anyFailureFails: boolean,
  whyMissing: string,
): Round {
  const root = judgeTree(steps, slice, anyFailureFails);
  const branches = branchesOf(root);
  const counted = branches.flatMap(({ deciding }) => deciding ?? []);
  const sources = steps.filter((placed): placed is Placed<Execution> => isExecution(placed.step));
  const caseResults = sources.some(({ step }) => step.caseResults)
    ? excuseCases(
        judgeCases(sources, {
          counted: new Set(counted),
          branches,
          anyFailureFails,
        }),
      )
    : NO_CASES;
  const cases = totalsOf(branches, caseResults);

  const findings = [
    ...caseFindings(caseResults),
    ...branches.flatMap((branch) => branchFinding(branch) ?? []),
  ];
  const hasUnrunCases = branches.some(
    (branch) => leftCasesUnrun(branch) || (branch.portion !== undefined && hasNoResult(branch.outcome)),
  );
  if (cases?.missing || hasUnrunCases) {
    const amount = cases?.missing ? count(cases.missing, 'case') : 'some cases';
    const stopped = branches.find(
      ({ deciding, children }) =>
        deciding?.status === 'interrupted' && children.some(({ outcome }) => outcome === 'missing'),
    )?.deciding;
    if (stopped) findings.push({ outcome: 'interrupted', deciding: stopped, explanation: stopped.cause });
    findings.push({ outcome: 'missing', explanation: `${amount} never ran` });
  }
  const worst = worstOf(findings, ({ outcome }) => outcome) ?? root;
  const told = findings.filter(({ outcome }) => outcome !== 'skipped' && outcome !== 'passed');
  const sentences = new Set([worst, ...told].flatMap(({ explanation }) => explanation ?? []));
  const deciding = worst.deciding ?? counted.find(({ unreached }) => unreached) ?? counted[0];
  return {
    outcome: worst.outcome,
    counted,
    deciding,
    explanation:
      [...sentences].slice(0, 4).join('; ') || (worst.outcome === 'missing' ? whyMissing : undefined),
    caseResults,
    cases,
    knownFailure: deciding && knownFailureOf(deciding),
    openPortions: needsRerun(worst.outcome) && !mustRunAgain(root) ? openBelow(root) : undefined,
  };
}

function branchFinding(branch: Branch): Finding | undefined {
  const { outcome, deciding, explanation, portion } = branch;
  // The cases speak for an execution that blames them, and the count of missing cases for a portion that never ran.
  if (outcome === 'passed' ? !deciding : outcome === 'missing' && portion) return undefined;
  const known = excuseFor(branch);
  if (!known) return branch;
  return {
    outcome: 'expected-failure',
    deciding,
    explanation: `known failure: ${known.reason} (${explanation ?? outcome})`,
  };
}

function excuseFor({ outcome, deciding }: Branch): Part['knownFailure'] {
  const known = deciding && knownFailureOf(deciding);
  return (outcome === 'flaky' ? known?.flaky : isFailure(outcome) && outcome !== 'not-run')
    ? known
    : undefined;
}

/** A framework that never gave its counts did not get to its end, which matters once its failure is excused. */
function leftCasesUnrun(branch: Branch): boolean {
  const { deciding } = branch;
  if (deciding?.unreached) return true;
  return deciding?.framework !== undefined && !deciding.cases && excuseFor(branch) !== undefined;
}

function caseFindings(verdicts: readonly CaseVerdict[]): Finding[] {
  return [...groupBy(verdicts, ({ outcome }) => outcome)].map(([outcome, same]) => {
    const { execution } = same[0];
    const reasons = unique(same.flatMap(({ knownFailure }) => knownFailure?.reason ?? []));
    const cases = count(same.length, execution.framework ? `${execution.framework} case` : 'case');
    const explanations: Partial<Record<Outcome, string>> = {
      flaky: `flaky: ${cases} failed and then passed`,
      suspicious: execution.suspicion ?? `${cases} failed, but the test passed`,
      missing: `${cases} ran only on a GPU that was then retired`,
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

function mustRunAgain(branch: Branch): boolean {
  return (needsRerun(branch.outcome) && !excuseFor(branch)) || leftCasesUnrun(branch);
}

/** Running a portion again also covers all that it left over. */
function openBelow({ children }: Branch): NonNullable<Part['openPortions']> {
  return children.flatMap((child) => (mustRunAgain(child) ? (child.portion ?? []) : openBelow(child)));
}
