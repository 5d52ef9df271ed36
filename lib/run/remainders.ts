// Works out which cases a process did not reach, so that another process can resume them.
import { unique } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import type { CaseSelection } from '../model/cases.js';
import { type Test, displayName, toTestId, inSlice } from '../model/tests.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import type { WorkItem, WorkPortion } from './schedule/workItem.js';
import type { Services } from './services.js';

interface EndedTest {
  item: WorkItem;
  test: Test;
  /** The GoogleTest suite in whose set-up the process ended. Its cases are not resumed: they would end the same way. */
  brokenSuite?: string;
}

/** The `planned` names that did not run. Undefined if another case ran: the program's listing is then unreliable. */
export function namesLeft(planned: readonly string[], ran: readonly string[]): string[] | undefined {
  // Two cases can share a name.
  const times = new Map<string, number>();
  for (const name of planned) times.set(name, (times.get(name) ?? 0) + 1);
  for (const name of ran) {
    const left = times.get(name);
    if (left === undefined) return undefined;
    times.set(name, left - 1);
  }
  return unique(planned.filter((name) => (times.get(name) ?? 0) > 0));
}

/**
 * Records which cases of `selection` the execution did not reach, and returns those that are worth resuming. Undefined
 * if they cannot be determined.
 */
export async function findRest(
  execution: Execution,
  selection: CaseSelection | undefined,
  subject: EndedTest,
  { recorder, caseLogs, log }: Services,
): Promise<WorkPortion[] | undefined> {
  const left = await findNames(execution, selection, subject).catch((error: unknown) => {
    if (!(error instanceof SetupError)) throw error;
    log.warn(error.message);
  });
  if (!left) return undefined;
  const { test, brokenSuite } = subject;
  const { portion, slice, record, batch } = execution;
  const reason = portion?.reason === 'retry' || portion?.reason === 'confirm' ? portion.reason : 'resume';
  const toPortions = (names: string[]): WorkPortion[] =>
    names.length > 0 ? [{ test, reason, selection: { kind: 'names', names }, count: names.length }] : [];
  const isInBrokenSuite = (name: string): boolean =>
    brokenSuite !== undefined && name.startsWith(`${brokenSuite}.`);
  const rest = toPortions(left.filter((name) => !isInBrokenSuite(name)));
  recorder.emit({
    type: 'cases-owed',
    ...toTestId(test),
    slice,
    after: { runId: record.header.runId, batch },
    portions: [...rest, ...toPortions(left.filter(isInBrokenSuite))].map((own) => caseLogs.savePortion(own)),
  });
  return rest;
}

async function findNames(
  { caseFile, cases, severalRuns, unreached }: Execution,
  selection: CaseSelection | undefined,
  { item: { component }, test, brokenSuite }: EndedTest,
): Promise<string[] | undefined> {
  const { resumes, takesNames } = component.getProgram(test);
  if (!resumes || !takesNames || severalRuns) return undefined;
  const ran = caseFile === undefined ? [] : Array.from(readCaseFile(caseFile), ({ name }) => name);
  // A process that ran no case would do the same again, and an incomplete case file cannot tell what is left.
  if ((ran.length === 0 && brokenSuite === undefined) || ran.length !== cases?.ran) return undefined;
  if (selection?.kind === 'names') return namesLeft(selection.names, ran);

  const all = await component.getAllCases(test);
  const planned = selection ? inSlice(all, selection.slice) : all;
  const size = unreached?.count === undefined ? planned.length : ran.length + unreached.count;
  if (size === planned.length) return namesLeft(planned, ran);
  throw new SetupError(
    `${displayName(test)} is not resumed: it set out to run ${count(size, 'case')}, but lists ${planned.length}`,
  );
}
