// Sorts records into nights by their headers alone, so that only one night at a time has to be in memory.
import { groupBy } from '../../base/collections.js';
import { ExitCode, ExpectedError } from '../../base/errors.js';
import type { Build } from '../../model/build.js';
import { recordedBuild, firstHeader } from '../../record/build.js';
import { type Header, RECORD_FILE } from '../../record/events.js';
import { findRecordFiles } from '../../record/find.js';
import { readRecord, readRecordHeader } from '../../record/reader.js';
import { listSome } from '../../text/phrases.js';
import { recordedVersion } from '../../verdict/conditions.js';

interface RecordFile {
  file: string;
  header: Header;
}

/** All runs of one build. */
export interface Night {
  /** From 0. */
  index: number;
  runs: readonly RecordFile[];
  header: Header;
  build: Build;
}

/** Without a manifest, runs of one version are of one build if they start this soon after the first. A night can cross midnight. */
const LONGEST_NIGHT_MS = 12 * 3600 * 1000;

/** Oldest first. `unread` has a message for each file that is no readable record. */
export function findNights(folders: readonly string[]): { nights: Night[]; unread: string[] } {
  const runs: RecordFile[] = [];
  const rerunSources = new Map<RecordFile, readonly string[] | undefined>();
  const unread: string[] = [];
  for (const file of findRecordFiles(folders)) {
    try {
      const run = { file, header: readRecordHeader(file) };
      if (run.header.rerun) rerunSources.set(run, readRecord(file).planned?.rerunOfRuns);
      runs.push(run);
    } catch (error) {
      if (!(error instanceof ExpectedError)) throw error;
      unread.push(error.message);
    }
  }
  if (runs.length === 0) {
    const none = `there is no record (${RECORD_FILE}) below ${listSome(folders)}. Name a folder above the results of runs.`;
    throw new ExpectedError(unread[0] ?? none, ExitCode.unproven);
  }

  runs.sort((a, b) => a.header.at - b.header.at);
  const firstOfVersion = new Map<string, Header>();
  const keys = new Map<string, string>();
  const nightKey = (run: RecordFile): string => {
    const { header } = run;
    if (header.buildId !== undefined) return header.buildId;
    const original = keys.get(rerunSources.get(run)?.[0] ?? '');
    if (original !== undefined) return original;
    let first = firstOfVersion.get(recordedVersion(header));
    if (!first || (header.at - first.at >= LONGEST_NIGHT_MS && !header.rerun))
      firstOfVersion.set(recordedVersion(header), (first = header));
    return first.runId;
  };
  for (const run of runs) keys.set(run.header.runId, nightKey(run));

  const nights = [...groupBy(runs, ({ header }) => keys.get(header.runId)).values()].map((own) => {
    const header = firstHeader([own[0].header, ...own.map((run) => run.header)]);
    return { runs: own, header, build: recordedBuild(header) };
  });
  // An old build may be tested late, as in a bisection.
  if (nights.every(({ build }) => /^\d+$/.test(build.runId ?? '')))
    nights.sort((a, b) => Number(a.build.runId) - Number(b.build.runId));
  return { nights: nights.map((night, index) => ({ ...night, index })), unread };
}
