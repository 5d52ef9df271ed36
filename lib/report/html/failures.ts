// Why a part or a case did not pass, as the page's data.
import type { Diagnosis } from '../../model/cause.js';
import type { Execution } from '../../record/runRecord.js';
import { OUTCOMES, type Part, type SuiteResult, type TestResult } from '../../verdict/model.js';
import { explainCase, introduceSlices } from '../details.js';
import { diagnosisOf, diagnosisOfCase, tellingExecution } from '../findings.js';
import { sampleCases } from '../groups.js';
import { pinningWords, realCommand, reproduceCase, reproduceSlices } from '../reproduce.js';
import { placeOf } from '../wording.js';
import type { FailureNotes, PageCase, PartNotes } from './data.js';
import type { Shared } from './shared.js';

export function packFailure(suite: SuiteResult, test: TestResult, part: Part, shared: Shared): PartNotes {
  const execution = tellingExecution(part);
  const listed = sampleCases(part.caseResults, shared.admitCases(part.caseResults.length));
  const cases = listed.map((result): PageCase => ({
    ...packNotes(diagnosisOfCase(result), result.execution, reproduceCase(test, result), shared),
    name: result.name,
    outcome: OUTCOMES.indexOf(result.outcome),
    seconds: result.seconds,
    explanation: shared.sentence(explainCase(result)),
    message: shared.sentence(result.message),
    execution: part.executions.indexOf(result.execution),
  }));
  const [command = '', ...otherCommands] = reproduceSlices(suite, test, part, listed);
  const diagnosis = diagnosisOf(part);
  const isShownByCase = listed.some((result) => diagnosisOfCase(result)?.line === diagnosis?.line);
  return {
    ...packNotes(isShownByCase ? undefined : diagnosis, execution, command, shared),
    started: execution && realCommand(execution),
    cases: cases.length > 0 ? cases : undefined,
    caption:
      cases.length > 0
        ? shared.text(introduceSlices({ suite, test, part }, listed, otherCommands.length + 1))
        : undefined,
    otherCommands: otherCommands.length > 0 ? otherCommands : undefined,
    casesLeftOut: part.caseResults.length - cases.length || undefined,
    casesMissing: part.cases?.missing,
  };
}

function packNotes(
  diagnosis: Diagnosis | undefined,
  execution: Execution | undefined,
  command: string,
  shared: Shared,
): FailureNotes {
  // Commands differ only from `--shard` on. The page joins the halves again, so any cut would be correct.
  const cut = Math.max(0, command.indexOf(' --shard '));
  return {
    evidence: shared.sentence(diagnosis?.line),
    advice: shared.sentence(diagnosis?.advice),
    command: [shared.text(command.slice(0, cut)), command.slice(cut)],
    place: shared.sentence(execution && placeOf(execution)),
    pin: shared.sentence(execution && pinningWords(execution)),
  };
}
