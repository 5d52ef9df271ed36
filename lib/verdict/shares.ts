// What the records say about tests whose cases were dealt to the shards by name.
import { join } from 'node:path';
import { unique } from '../base/collections.js';
import { type TestId, testKey } from '../model/tests.js';
import { type NameDigest, NameSet } from '../plan/caseNames.js';
import { readNames } from '../record/caseFiles.js';
import type { RunRecord } from '../record/runRecord.js';
import type { Part, ShardResult, SuiteResult } from './model.js';

/** The cases that one record took on for one slice of a test. */
interface Share {
  /** All cases of the test, if the record listed them. */
  listed?: NameDigest;
  /** Absent if the record ran all cases of the test. */
  own?: NameDigest & { path: string };
}

/** What a rerun needs to find the cases of a share again, whatever timings it is given. */
export interface EarlierShare {
  own?: Share['own'];
  /** The other shards' shares, as far as they left a record. */
  others: NonNullable<Share['own']>[];
}

export function isPlaced({ planned }: Pick<SuiteResult, 'planned'>, test: TestId): boolean {
  return planned?.placed?.some((other) => testKey(other) === testKey(test)) ?? false;
}

/** The shard's own record first, then the reruns that took the part on. */
export function listShares(test: TestId, part: Part, shards: readonly ShardResult[]): Share[] {
  const latest = shards.find(({ index }) => index === part.shard)?.attempts.slice(-1) ?? [];
  const reruns = part.executions.map(({ record }) => record).filter(({ planned }) => planned?.rerunOf);
  const key = testKey(test, part.slice);
  const sharesIn = ({ placements, folder }: RunRecord): Share[] =>
    placements
      .filter((event) => testKey(event, event.slice) === key)
      .map(({ listed, own }) => ({
        listed,
        own: own && { count: own.count, digest: own.digest, path: join(folder, own.namesFile) },
      }));
  return unique([...latest, ...reruns]).flatMap(sharesIn);
}

/** Undefined for a test that was not placed. */
export function findEarlierShare(
  suite: SuiteResult,
  test: TestId & { parts: readonly Part[] },
  part: Part,
): EarlierShare | undefined {
  if (!isPlaced(suite, test)) return undefined;
  const ownShare = (one: Part): Share['own'] => listShares(test, one, suite.shards)[0]?.own;
  // A rerun that stood in for a lost shard may have run this share too, so only the shards' own records count.
  const others = test.parts.filter(
    (other) =>
      other !== part &&
      suite.shards.some(
        ({ index, attempts }) =>
          index === other.shard &&
          !attempts.at(-1)?.planned?.rerunOf &&
          attempts.at(-1)?.placements.some((event) => testKey(event) === testKey(test)),
      ),
  );
  return { own: ownShare(part), others: others.flatMap((other) => ownShare(other) ?? []) };
}

/** Undefined if the file is lost, or holds other names than the record says. */
export function readShare({ path, count, digest }: NonNullable<Share['own']>): string[] | undefined {
  const names = readNames(path, count);
  return names && new NameSet(names).digest().digest === digest ? names : undefined;
}
