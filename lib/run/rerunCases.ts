// The cases of one test that a rerun has to run.
import { join } from 'node:path';
import { SetupError } from '../base/errors.js';
import type { CaseSelection, Portion } from '../model/cases.js';
import { type Test, isJudgedByExitCode } from '../model/tests.js';
import { readCaseFile, readNames } from '../record/caseFiles.js';
import type { Leftover } from '../verdict/leftovers.js';
import { namesIn, namesLeft } from './execution/remainders.js';
import type { NewFocus } from './schedule/followUps.js';
import type { Focus, Job } from './schedule/job.js';
import { selectCases } from './schedule/repeat.js';

/** Behind a driver, each failed case takes a process. With more, running the test whole is likely to be quicker. */
const MOST_PROCESSES = 10;

/** Undefined if the test has to run whole. */
export async function leftoverCases(
  job: Job,
  test: Test,
  { portions, failedCases = [] }: Leftover,
  newFocus: NewFocus,
): Promise<Focus[] | undefined> {
  const program = job.component.programOf(test);
  const retries = failedCases.length > 0 ? selectCases(failedCases) : [];
  if (!portions || !program.resumes || !isJudgedByExitCode(test) || retries.length > MOST_PROCESSES)
    return undefined;
  const foci: Focus[] = [];
  for (const portion of portions) {
    const { id, reason, repeats, openEnded } = portion;
    const selection = await selectionIn(portion, () => job.component.casesOf(test));
    if (!selection) return undefined;
    const count = selection.kind === 'names' ? selection.names.length : portion.count;
    foci.push({ test, id, reason, selection, count, repeats, openEnded });
  }
  for (const selection of retries)
    foci.push(
      newFocus(test, 'retry', { selection, count: selection.kind === 'names' ? selection.names.length : 1 }),
    );
  const canRun = ({ selection }: Focus): boolean =>
    selection.kind === 'names' ? program.takesNames && selection.names.length > 0 : program.takesSlices;
  return foci.length > 0 && foci.every(canRun) ? foci : undefined;
}

/** Undefined if a file that it stands on is lost, or does not fit the test's cases. */
async function selectionIn(
  { slice, namesFile, exceptFile, count, folder }: Portion & { folder: string },
  list: () => Promise<readonly string[]>,
): Promise<CaseSelection | undefined> {
  if (!slice) {
    const names = readNames(join(folder, namesFile ?? ''), count);
    return names && { kind: 'names', names };
  }
  if (exceptFile === undefined) return { kind: 'slice', slice };
  try {
    const done = Array.from(readCaseFile(join(folder, exceptFile)), ({ name }) => name);
    const names = namesLeft(namesIn({ kind: 'slice', slice }, await list()), new Set(done));
    return names && { kind: 'names', names };
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}
