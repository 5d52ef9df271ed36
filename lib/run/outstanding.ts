// Turns what a ledger lacks into processes to run, for a rerun and for the sweep at the end of a run.
import { basename } from 'node:path';
import { unique } from '../base/collections.js';
import { limits } from '../base/limits.js';
import type { Program } from '../frameworks/program.js';
import {
  type CaseSelection,
  type Portion,
  onlyPosition,
  portionKey,
  selectedSlice,
  slicesWithout,
} from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Slice, Test } from '../model/tests.js';
import { readNames } from '../record/caseFiles.js';
import type { Header } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import type { Ledger, ProcessFailure } from '../verdict/ledger.js';
import { type JudgedCase, needsRerun } from '../verdict/model.js';
import { excuseFor } from '../verdict/part.js';
import { type Provisional, findProvisional, needsDriver } from '../verdict/provisional.js';
import { findRest } from './remainders.js';
import type { WorkItem, WorkPortion } from './schedule/workItem.js';
import { retryPortions } from './schedule/repeat.js';
import type { Services } from './services.js';

/** Behind a driver, each failed case needs a process. With more than this, their whole portion is likely quicker. */
const MOST_PROCESSES = 10;
/** Leaving out one known failure takes up to 20 slices, and each slice is a start of the program. */
const MOST_SLICES = 1000;

interface Outstanding {
  /** Undefined if the test has to run whole. */
  portions?: WorkPortion[];
  /** The work repeats a process that ended early or was given up, and is likely to end the same way. */
  repeatsEarlyEnd: boolean;
}

/** Whether a process or case has a failure that is neither mended nor a known failure. */
export function isRed({ failures, cases }: Ledger): boolean {
  return failures.some(isStandingFailure) || cases.judged.some(({ outcome }) => isFailure(outcome));
}

/**
 * A shortcut that saves building a ledger of up to 500,000 failed cases. When it holds, `isRed` would be true and
 * `casesWithoutResult` empty: nothing can excuse, mend or void the failure. Keep it in step with the ledger's rules.
 */
export function isPlainFailure(executions: readonly Execution[], { knownFailures }: Header): boolean {
  return (
    !knownFailures?.length &&
    executions.some(({ status }) => isFailure(status)) &&
    executions.every(
      ({ attempt, voided, caseResults = [] }) =>
        attempt === 1 && !voided && caseResults.every(({ status }) => isFailure(status)),
    )
  );
}

function isStandingFailure(failure: ProcessFailure): boolean {
  return isFailure(failure.outcome) && !excuseFor(failure);
}

/** What never ran comes first, then what failed. Provisional passes come only when nothing else is left. */
export async function outstandingIn(
  ledger: Ledger,
  item: WorkItem,
  test: Test,
  services: Services,
): Promise<Outstanding> {
  const program = item.component.getProgram(test);
  const share = item.shares?.get(test);
  const again = new Map<string, Portion | undefined>();
  const repeat = (portion: Portion | undefined): void => void again.set(portionKey(portion), portion);
  const fresh: WorkPortion[] = [];
  let repeatsEarlyEnd = false;

  for (const { portion } of ledger.failures.filter(isStandingFailure)) repeat(portion);
  for (const { portion, execution, why } of ledger.gaps) {
    const selection = portion ? readSelection(portion) : share;
    const canResume = why === undefined && execution?.end !== 'failed' && (selection ?? !portion);
    const rest =
      execution &&
      canResume &&
      !again.has(portionKey(portion)) &&
      (await findRest(execution, selection, { item, test }, services));
    if (rest) fresh.push(...rest);
    else repeat(portion);
    repeatsEarlyEnd ||= !rest && why === undefined;
  }

  const failed = ledger.cases.judged.filter(
    ({ outcome, execution }) => needsRerun(outcome) && !again.has(portionKey(execution.portion)),
  );
  let last = retryPortions(test, failed);
  if (last.length > MOST_PROCESSES || !last.every((portion) => canRun(program, portion))) {
    for (const { execution } of failed) repeat(execution.portion);
    last = [];
  }
  if (fresh.length + again.size + last.length === 0) {
    const provisional = findProvisional(ledger.cases);
    const known = ledger.cases.judged.filter(({ knownFailure }) => knownFailure);
    const confirming =
      planConfirmations(provisional, test, program, share) ??
      (known.length > 0 ? slicesAround(ledger.cases.judged, provisional, share) : undefined)?.map(
        (slice): WorkPortion => ({
          test,
          reason: 'confirm',
          selection: { kind: 'slice', slice },
        }),
      );
    if (confirming?.every((portion) => canRun(program, portion))) last = confirming;
    else {
      // Repeat their whole portions. Those may end cleanly this time, unless a known failure is what prevented that.
      for (const { execution } of provisional) repeat(execution.portion);
      repeatsEarlyEnd ||= known.length > 0;
    }
  }

  for (const portion of again.values()) {
    const selection = portion && readSelection(portion);
    if (!selection) return { repeatsEarlyEnd };
    const { reason, count, namesFile } = portion;
    fresh.push({ test, reason, selection, count, fileName: namesFile && basename(namesFile) });
  }
  const portions = [...fresh, ...last];
  return {
    portions: portions.every((portion) => canRun(program, portion)) ? portions : undefined,
    repeatsEarlyEnd,
  };
}

/** Undefined if the portion's file of names is lost. */
function readSelection({ slice, namesFile, count }: Portion): CaseSelection | undefined {
  if (namesFile === undefined) return slice && { kind: 'slice', slice };
  const names = readNames(namesFile, count);
  return names && { kind: 'names', names };
}

function canRun(program: Program, { selection }: WorkPortion): boolean {
  return program.resumes && (program.takesNames || (selection.kind === 'slice' && program.takesSlices));
}

/** The portions that run the provisional cases again. Undefined if the program cannot select those cases. */
function planConfirmations(
  provisional: readonly Provisional[],
  test: Test,
  program: Program,
  share: CaseSelection | undefined,
): WorkPortion[] | undefined {
  const [first, second] = provisional;
  if (!first) return [];
  if (!program.resumes) return undefined;
  const { name, line, execution } = first;
  // A line of the case file gives a position only if the process ran a slice, not a list of names.
  const ranNames = execution.portion ? !execution.portion.slice : share?.kind === 'names';
  const hasPosition = line === undefined || (name !== undefined && !ranNames);
  // Names may bypass the driver, so select by position. The highest position holds no case, and runs only the driver.
  if (execution.driver && !second && program.takesSlices && hasPosition) {
    const { index, total } = execution.portion?.slice ?? selectedSlice(share);
    const position = line === undefined ? limits.int32 - 1 : index + line * total;
    return [{ test, reason: 'confirm', selection: onlyPosition(position) }];
  }
  const names = provisional.flatMap((own) => (program.hasDriver && needsDriver(own) ? [] : (own.name ?? [])));
  if (!program.takesNames || names.length < provisional.length) return undefined;
  return [{ test, reason: 'confirm', selection: { kind: 'names', names }, count: names.length }];
}

/** For a program that takes no names: slices that hold every provisional case, and no known or flaky one. */
function slicesAround(
  failures: readonly JudgedCase[],
  provisional: readonly Provisional[],
  share: CaseSelection | undefined,
): Slice[] | undefined {
  const executions = unique(provisional.map(({ execution }) => execution));
  const avoided = new Set(failures.map(({ position }) => position ?? -1));
  if (avoided.has(-1) || provisional.some(({ name, execution }) => !name || execution.portion?.namesFile))
    return undefined;
  // A failure can be written to the case file late, so a line number is not an exact position.
  const wanted = executions
    .flatMap(({ cases, portion }) => {
      const { index, total } = portion?.slice ?? selectedSlice(share);
      return Array.from({ length: cases?.ran ?? 0 }, (_, line) => index + line * total);
    })
    .filter((position) => !avoided.has(position));
  const slices = slicesWithout(selectedSlice(share), wanted, [...avoided]);
  return slices.length > 0 && slices.length <= MOST_SLICES ? slices : undefined;
}

/** The cases that were skipped for a fault, or ran only on a retired GPU, where they can run by themselves. */
export function casesWithoutResult({ cases }: Ledger, item: WorkItem, test: Test): WorkPortion[] {
  const missing = cases.judged.filter(({ outcome }) => outcome === 'missing');
  const portions = missing.length > 0 ? retryPortions(test, missing) : [];
  const program = item.component.getProgram(test);
  return portions.length <= MOST_PROCESSES && portions.every((one) => canRun(program, one)) ? portions : [];
}
