// Tells which cases "slice K of N" of a test means, in a run and in a rerun.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../base/collections.js';
import { SetupError, describeError } from '../base/errors.js';
import type { Log } from '../base/inputs.js';
import type { CaseSelection } from '../model/cases.js';
import { type Slice, type Test, displayName, toTestId, inSlice, testKey } from '../model/tests.js';
import { NameSet, hashName } from '../plan/caseNames.js';
import { shareAt } from '../plan/placement.js';
import type { Plan } from '../plan/shards.js';
import { formatNames } from '../record/caseFiles.js';
import { dealCases } from '../suite/dealCases.js';
import type { LoadedComponent } from '../suite/suite.js';
import type { Leftovers } from '../verdict/leftovers.js';
import { type EarlierShare, readShare } from '../verdict/shares.js';
import { LOGS_FOLDER } from './output/outputFolder.js';
import type { Recorder } from './output/recorder.js';
import type { WorkItem } from './schedule/workItem.js';

interface ShareContext {
  plan: Plan;
  /** The output folder. */
  folder: string;
  leftovers?: Leftovers;
  log: Log;
  recorder: Recorder;
}

/** The work items, each with the cases that the shard owes of its tests. */
export async function assignShares(items: readonly WorkItem[], context: ShareContext): Promise<WorkItem[]> {
  const assigned: WorkItem[] = [];
  const earlier = new Map(
    context.leftovers?.tests.flatMap((left) => (left.share ? [[testKey(left, left.slice), left.share]] : [])),
  );
  for (const item of items) {
    const { component, slice, sliced } = item;
    const shares = new Map<Test, CaseSelection>();
    for (const test of item.units.flatMap(({ tests }) => tests)) {
      const share =
        slice && sliced.has(test)
          ? await resolveShare(component, test, slice, earlier.get(testKey(test, slice)), context)
          : component.narrowed.get(test);
      if (share) shares.set(test, share);
    }
    assigned.push(shares.size > 0 ? { ...item, shares } : item);
  }
  return assigned;
}

/** The shard's cases of a test: undefined means all, and names may be empty. It may start the program to list them. */
async function resolveShare(
  component: LoadedComponent,
  test: Test,
  slice: Slice,
  earlier: EarlierShare | undefined,
  { plan, folder, log, recorder }: ShareContext,
): Promise<CaseSelection | undefined> {
  const narrowed = component.narrowed.get(test);
  const wanted = narrowed?.kind === 'names' ? narrowed.names : undefined;
  const sliced = plan.slicedTests.get(test);
  const program = component.getProgram(test);
  if (!sliced?.placed && !earlier) {
    if (!narrowed) return { kind: 'slice', slice };
    if (!wanted || slice.total === 1) return narrowed;
    // Reached only when a rerun of a plain slice is narrowed to fewer cases than the first run had.
    const own = new Set(inSlice(await component.getAllCases(test), slice));
    return { kind: 'names', names: wanted.filter((name) => own.has(name)) };
  }

  const event = { type: 'cases-placed', ...toTestId(test), slice } as const;
  const take = (names: readonly string[], all?: readonly string[]): CaseSelection => {
    const listed = all && new NameSet(all).digest();
    const digest = new NameSet(names).digest();
    const id = hashName(`${testKey(test, slice)}\0${digest.digest}`).toString(16);
    const namesFile = join(LOGS_FOLDER, `share-${id}.jsonl`);
    try {
      writeFileSync(join(folder, namesFile), formatNames(unique(names)));
    } catch (error) {
      // The digest in the record still proves what ran, and a rerun can do without the names.
      log.warn(`cannot write ${join(folder, namesFile)}: ${describeError(error)}`);
    }
    recorder.emit({ ...event, listed, own: { ...digest, namesFile } });
    return { kind: 'names', names };
  };
  const takeAll = (reason: string): CaseSelection | undefined => {
    log.warn(`${displayName(test, slice)}: running all of its cases, because ${reason}`);
    recorder.emit({ ...event, reason });
    return narrowed;
  };

  if (!program.takesNames) return takeAll('they cannot be chosen by name, as they were in the first run');
  const recorded = earlier?.own && readShare(earlier.own);
  if (recorded) {
    const isWanted = wanted && new Set(wanted);
    return take(isWanted ? recorded.filter((name) => isWanted.has(name)) : recorded);
  }
  const elsewhere = new NameSet();
  for (const other of earlier?.others ?? []) for (const name of readShare(other) ?? []) elsewhere.add(name);
  if (earlier && elsewhere.size === 0) return takeAll('the records do not say which of them this shard had');

  let all: readonly string[];
  try {
    all = wanted ?? (await component.getAllCases(test));
  } catch (error) {
    // Other shards may have placed their cases, so a plain slice could miss some. A broken program fails as a test.
    if (error instanceof SetupError) return takeAll(error.message);
    throw error;
  }
  if (!sliced?.placed)
    return take(
      all.filter((name) => !elsewhere.has(name)),
      all,
    );
  const shares = await dealCases({ component, test }, all, sliced.cases, slice.total);
  return take(shareAt(shares, sliced, slice.index) ?? [], all);
}
