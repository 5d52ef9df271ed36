// Works out which cases a process has left, so that others can run them.
import { unique } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import { type CaseSelection, sliceIn } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import { type Slice, type Test, displayName, idOf, splitSlice } from '../model/tests.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import type { Job, JobPortion } from './schedule/job.js';
import type { Services } from './services.js';

type Remainder = Pick<JobPortion, 'selection' | 'count'>;

/** The names that a selection holds, out of all that the test's own command runs. */
export function namesIn(selection: CaseSelection | undefined, all: readonly string[]): readonly string[] {
  if (!selection) return all;
  return selection.kind === 'names' ? selection.names : all.filter((_, at) => holds(selection.slice, at));
}

export function holds({ index, total }: Slice, position: number): boolean {
  return position % total === index;
}

/** Undefined if a case ran that is not `planned`: the program then lists other cases than it runs. */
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

/** Halves the slice until no part holds an `avoided` position, and keeps the parts that are wanted, the largest first. */
export function slicesAround(
  slice: Slice,
  avoided: readonly number[],
  isWanted: (part: Slice) => boolean,
): Slice[] {
  if (!isWanted(slice)) return [];
  const inside = avoided.filter((position) => holds(slice, position));
  if (inside.length === 0) return [slice];
  const halves = slice.total * 2 <= limits.int32 ? splitSlice(slice, 2) : [];
  return halves.flatMap((half) => slicesAround(half, inside, isWanted)).sort((a, b) => a.total - b.total);
}

/** Slices that hold all cases from `from` to `end`, but not the one at `last`. They repeat earlier cases too. */
export function slicesAfter(slice: Slice, last: number, from: number, end = Infinity): Remainder[] {
  const before = ({ index, total }: Slice, limit: number): number =>
    Math.max(0, Math.ceil((limit - index) / total));
  const countIn = (part: Slice): number => before(part, end) - before(part, from);
  return slicesAround(slice, [last], (part) => countIn(part) > 0).map((part) => ({
    selection: { kind: 'slice', slice: part },
    count: end === Infinity ? undefined : countIn(part),
  }));
}

/** Puts on record what the execution, which was given `selection`, did not reach. Undefined if that cannot be told. */
export async function findRest(
  execution: Execution,
  selection: CaseSelection | undefined,
  { job, test }: { job: Job; test: Test },
  { recorder, caseLogs, log }: Services,
): Promise<JobPortion[] | undefined> {
  let remainders: Remainder[] | undefined;
  try {
    remainders = await remaindersOf(execution, selection, job, test);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    log.warn(error.message);
  }
  if (!remainders) return undefined;
  const { portion, slice, record, batch } = execution;
  const reason = portion?.reason === 'retry' || portion?.reason === 'confirm' ? portion.reason : 'resume';
  const rest = remainders.map((remainder): JobPortion => ({ ...remainder, test, reason }));
  recorder.emit({
    type: 'cases-owed',
    ...idOf(test),
    slice,
    after: { runId: record.header.runId, batch },
    portions: rest.map((own) => caseLogs.portionOf(own)),
  });
  return rest;
}

async function remaindersOf(
  { caseFile, cases, caseResults = [], severalRuns, unreached }: Execution,
  selection: CaseSelection | undefined,
  { component }: Job,
  test: Test,
): Promise<Remainder[] | undefined> {
  const program = component.programOf(test);
  // Without a case file it got nowhere, and would do the same again.
  if (!program.resumes || severalRuns || caseFile === undefined) return undefined;
  const ran = Array.from(readCaseFile(caseFile), ({ name }) => name);
  if (ran.length === 0 || ran.length !== cases?.ran) return undefined;
  const slice = sliceIn(selection);
  const positionOf = (line: number): number => slice.index + line * slice.total;
  const last = positionOf(ran.length - 1);
  const size = unreached?.count === undefined ? undefined : ran.length + unreached.count;
  const canHalve = program.takesSlices && selection?.kind !== 'names';

  if (!program.takesNames) {
    const fatal = caseResults.findLast(
      ({ name, status }) => name === ran.at(-1) && isFailure(status),
    )?.position;
    if (!canHalve || fatal === undefined) return undefined;
    return slicesAfter(
      slice,
      fatal,
      fatal === last ? last + 1 : 0,
      size === undefined ? undefined : positionOf(size),
    );
  }
  const isListed = selection?.kind !== 'names';
  const planned = namesIn(selection, isListed ? await component.casesOf(test) : []);
  if (isListed && planned.length !== (size ?? planned.length)) {
    throw new SetupError(
      `${displayName(test)} is not resumed: it set out to run ${count(size ?? 0, 'case')}, but lists ${planned.length}`,
    );
  }
  const names = namesLeft(planned, ran);
  if (!names?.length) return names && [];
  // Where a process takes few names, halving may need fewer processes.
  const processes = names.length / (program.namesThatFit?.(names) ?? names.length);
  const isInOrder = canHalve && processes > 1 && ran.every((name, line) => planned[line] === name);
  const halves = isInOrder ? slicesAfter(slice, last, last + 1, positionOf(planned.length)) : undefined;
  return halves && halves.length < processes
    ? halves
    : [{ selection: { kind: 'names', names }, count: names.length }];
}
