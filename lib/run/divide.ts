// Decides which cases each job runs, before any of them starts: the shard's share, a rerun's leftovers, a lane's part.
import { sum } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import type { Log } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { type CaseSelection, sliceIn } from '../model/cases.js';
import { roundsOf } from '../model/settings.js';
import { type Test, idOf, keyOf, splitSlice } from '../model/tests.js';
import { divideCases } from '../plan/divideCases.js';
import { chooseLaneDivision } from '../plan/laneDivision.js';
import type { Estimate } from '../plan/timings.js';
import type { Leftover } from '../verdict/leftovers.js';
import { namesIn } from './execution/remainders.js';
import { leftoverCases } from './rerunCases.js';
import type { NewFocus } from './schedule/followUps.js';
import { isDivisible } from './schedule/formJobs.js';
import { type Focus, type Job, selectionOf, sliceOf } from './schedule/job.js';
import { focusOn } from './schedule/repeat.js';
import type { Services } from './services.js';

export interface DivideOptions {
  lanes: number;
  estimate: Estimate;
  newFocus: NewFocus;
  leftovers: readonly Leftover[];
  /** The cases that the job's slice of the test means. */
  shareOf: (job: Job, test: Test) => Promise<CaseSelection | undefined>;
}

export async function divideJobs(
  jobs: readonly Job[],
  options: DivideOptions,
  services: Services,
): Promise<Job[]> {
  const { recorder, caseLogs, settings } = services;
  const leftovers = new Map(options.leftovers.map((left) => [keyOf(left, left.slice), left]));
  for (const left of options.leftovers)
    for (const { name } of left.failedCases ?? []) caseLogs.noteFailure(left, name);
  const rounds = roundsOf(settings);
  // With enough rounds, every lane has one to itself.
  const lanes = (rounds ?? 0) >= options.lanes ? 1 : options.lanes;
  const totalSeconds = sum(jobs, ({ seconds }) => seconds);
  const announce = (job: Job, test: Test, foci: readonly Focus[], partial?: true): void => {
    const portions = foci.map((focus) => caseLogs.portionOf(focus));
    for (let round = 1; round <= (Number.isFinite(rounds) ? (rounds ?? 1) : 1); round++)
      recorder.emit({
        type: 'portions-formed',
        ...idOf(test),
        slice: sliceOf(job, test),
        round: rounds && round,
        portions,
        partial,
      });
  };

  const divided: Job[] = [];
  for (let job of jobs) {
    const shares = new Map<Test, CaseSelection | undefined>();
    const narrowedJobs: Job[] = [];
    const units = [];
    for (const unit of job.units) {
      const [test, companion] = unit.tests;
      // A test that others depend on has to run whole before them.
      const left = companion || rounds ? undefined : leftovers.get(keyOf(test, sliceOf(job, test)));
      const foci = left && (await leftoverCases(job, test, left, options.newFocus));
      if (foci) {
        announce(job, test, foci, true);
        narrowedJobs.push(...foci.map((focus) => focusOn(job, focus)));
        continue;
      }
      for (const member of unit.tests) {
        const share = job.sliced.has(member)
          ? await options.shareOf(job, member)
          : job.component.narrowed.get(member);
        if (share ?? job.sliced.has(member)) shares.set(member, share);
      }
      const share = shares.get(test);
      if (!companion && share?.kind === 'names' && share.names.length === 0) announce(job, test, []);
      else units.push(unit);
    }
    divided.push(...narrowedJobs);
    const test = units[0]?.tests[0];
    if (!test) continue;
    if (shares.size > 0 || units.length < job.units.length) job = { ...job, units, shares };
    const parts =
      lanes > 1 && isDivisible(job)
        ? await partsOf(job, test, { ...options, lanes }, totalSeconds, services.log)
        : [];
    if (parts.length < 2) {
      divided.push(job);
      continue;
    }
    const foci = parts.map((selection) =>
      options.newFocus(test, 'balance', {
        selection,
        count: selection.kind === 'names' ? selection.names.length : undefined,
      }),
    );
    announce(job, test, foci);
    for (const [position, focus] of foci.entries())
      divided.push({
        ...job,
        focus,
        kind: job.kind && `${job.kind}\0${position}`,
        seconds: job.seconds / foci.length,
      });
  }
  return divided;
}

/** What each of several processes is to run of the job's only test. */
async function partsOf(
  job: Job,
  test: Test,
  { lanes, estimate }: DivideOptions,
  totalSeconds: number,
  log: Log,
): Promise<CaseSelection[]> {
  const program = job.component.programOf(test);
  const share = selectionOf(job, test);
  const cases = estimate.casesOf?.(test);
  const { by, processes } = chooseLaneDivision({
    estimate: cases,
    share,
    lanes,
    program,
    otherSeconds: totalSeconds - job.seconds,
  });
  const slice = sliceIn(share);
  const byPosition = (ways: number): CaseSelection[] =>
    // A slice's reproduction command names it as a shard.
    slice.total * ways <= limits.shards
      ? splitSlice(slice, ways).map((part) => ({ kind: 'slice', slice: part }))
      : [];
  if (processes < 2) return [];
  if (by === 'position') return byPosition(processes);
  try {
    const names = share?.kind === 'names' ? share.names : namesIn(share, await job.component.casesOf(test));
    const parts = divideCases(names, cases, processes, program.groupOf).filter((part) => part.length > 0);
    return parts.map((part) => ({ kind: 'names', names: part }));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    // Running the test will show what is wrong with it.
    log.warn(error.message);
    return program.takesSlices ? byPosition(lanes) : [];
  }
}
