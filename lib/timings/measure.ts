// What a report says about how long its tests and their cases take.
import { sum } from '../base/collections.js';
import { isFile } from '../base/files.js';
import { testKey } from '../model/tests.js';
import type { CaseTimes } from '../plan/caseTimes.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { recordedSettings } from '../record/settings.js';
import { type Part, type Report, type SuiteResult, type TestResult, hasNoResult } from '../verdict/model.js';
import { listShares } from '../verdict/shares.js';
import type { CaseMeasurement, MeasuredProcess } from './learnCases.js';

export interface Measurement {
  component: string;
  name: string;
  /** The duration of the whole test. Absent if the run gives only times of cases. */
  seconds?: number;
  /** The test failed, and so may have ended early, or lacks some cases. Such a time never replaces a stored one. */
  doubtful?: boolean;
  cases?: CaseMeasurement;
  /** From another timings file. */
  caseTimes?: CaseTimes;
}

export function collectMeasurements(report: Report): Measurement[] {
  return report.suites.flatMap((suite) => {
    const narrowed = new Set(suite.planned?.narrowed?.map((test) => testKey(test)));
    return suite.tests.flatMap((test) => measure(test, suite, narrowed.has(testKey(test))) ?? []);
  });
}

function measure(test: TestResult, suite: SuiteResult, isNarrowed: boolean): Measurement | undefined {
  const { component, name, cases, occurrence } = test;
  const parts = test.parts.filter(({ counted }) => counted.length > 0);
  const executions = parts.flatMap(({ counted }) => counted);
  if (executions.length === 0 || (!cases && executions.every(({ status }) => status === 'skipped')))
    return undefined;
  // The fraction of the test that these parts cover. Slices that ran elsewhere are assumed to take as long.
  const fraction = sum(parts, (part) => (ranEveryCase(test, part, suite) ? 1 : 1 / (part.slice?.total ?? 1)));
  // Fractions such as 1/7 may not add up to exactly 1.
  const lacksSlices = fraction < 0.999;
  if (cases && cases.ran === cases.skipped && (cases.skipped > 0 || lacksSlices)) return undefined;

  const settings = recordedSettings(suite.header);
  const isRerun = suite.planned?.rerunOf !== undefined;
  const isPicked =
    (cases !== undefined && suite.header.caseFilter !== undefined) ||
    (isNarrowed && (settings.cases ?? settings.casePosition) !== undefined) ||
    // A rerun alone may hold only what was left of a test.
    (isRerun && executions.some(({ portion }) => portion));
  const lacksCases = parts.some(
    (part) => hasNoResult(part.outcome) || part.lacksCases || part.counted.some(({ voided }) => voided),
  );
  // If a slice was cut short, the finished slices are the quick ones, and would underestimate the test.
  const isCutShort = lacksCases || executions.some(({ status }) => !hasEnded(status));
  const isPartial = parts.length < test.parts.length;
  // No case times for tests of the same name, which share one entry in the file, or for cases from several processes.
  const hasCases = occurrence === undefined && executions.every(({ severalRuns }) => !severalRuns);
  const processes = hasCases ? executions.flatMap((execution) => toMeasuredProcess(execution) ?? []) : [];
  const isSample = isPicked || lacksCases || processes.length < executions.length;
  return {
    component,
    name,
    seconds:
      isCutShort || isPicked ? undefined : sum(parts, ({ counted }) => secondsOfOneRound(counted)) / fraction,
    doubtful: isPartial || isNarrowed || executions.some(({ status }) => status === 'failed'),
    cases:
      processes.length === 0
        ? undefined
        : {
            processes,
            scope: isSample ? 'sample' : lacksSlices || isNarrowed ? 'part' : 'all',
            countFrom: isNarrowed
              ? undefined
              : (seen) => listedCount(test, suite) ?? Math.round(seen / fraction),
          },
  };
}

function hasEnded(status: Execution['status']): boolean {
  return status === 'passed' || status === 'failed' || status === 'skipped';
}

function toMeasuredProcess(execution: Execution): MeasuredProcess | undefined {
  const { caseFile, voided, startupSeconds, seconds, status, end, unreached } = execution;
  if (caseFile === undefined || voided || !isFile(caseFile)) return undefined;
  const ranToItsEnd = hasEnded(status) && end !== 'cut' && !unreached;
  return {
    read: () => readCaseFile(caseFile),
    startupSeconds,
    busySeconds: ranToItsEnd && startupSeconds !== undefined ? seconds - startupSeconds : undefined,
  };
}

function secondsOfOneRound(executions: readonly Execution[]): number {
  return sum(executions, ({ seconds }) => seconds) / new Set(executions.map(({ round }) => round ?? 1)).size;
}

/** Whether the shard could not work out its placed cases, and so ran them all. */
function ranEveryCase(test: TestResult, part: Part, { shards, planned }: SuiteResult): boolean {
  const last = planned?.placed && listShares(test, part, shards).at(-1);
  return last !== undefined && !last.own;
}

function listedCount(test: TestResult, { shards }: SuiteResult): number | undefined {
  return test.parts.flatMap((part) => listShares(test, part, shards)).find(({ listed }) => listed)?.listed
    ?.count;
}
