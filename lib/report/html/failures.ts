// Why a part or a case did not pass, as the page's data.
import { OUTCOMES, type Part, type SuiteResult, type TestResult } from '../../verdict/model.js';
import { type Failure, caseFailure, detailsOf, partFailure } from '../failure.js';
import { pinningWords } from '../reproduce.js';
import type { FailureNotes, PageCase, PartNotes } from './data.js';
import type { Shared } from './shared.js';

export function packFailure(suite: SuiteResult, test: TestResult, part: Part, shared: Shared): PartNotes {
  const listed = part.caseResults.slice(0, shared.admitCases(part.caseResults.length));
  const cases = listed.map((result): PageCase => ({
    ...packNotes(caseFailure({ suite, test }, result), shared),
    name: result.name,
    outcome: OUTCOMES.indexOf(result.outcome),
    seconds: result.seconds,
    message: shared.sentence(result.message),
    execution: part.executions.indexOf(result.execution),
  }));
  const failure = partFailure({ suite, test }, part);
  return {
    ...packNotes(failure, shared),
    started: detailsOf(failure).command,
    cases: cases.length > 0 ? cases : undefined,
    casesLeftOut: part.caseResults.length - cases.length || undefined,
    casesMissing: part.cases?.missing,
  };
}

function packNotes(failure: Failure, shared: Shared): FailureNotes {
  const { sentence, advice, reproduce, place } = detailsOf(failure);
  // Commands differ only from `--shard` on. The page joins the halves again, so any cut would be correct.
  const cut = Math.max(0, reproduce.indexOf(' --shard '));
  return {
    explanation: shared.sentence(sentence),
    evidence: shared.sentence(failure.diagnosis?.line),
    advice: shared.sentence(advice),
    command: [shared.text(reproduce.slice(0, cut)), reproduce.slice(cut)],
    place: shared.sentence(place),
    pin: shared.sentence(failure.execution && pinningWords(failure.execution)),
  };
}
