// A suite as the page's data: what it ran on, and its records, which are the rows of the timeline.
import { relative } from 'node:path';
import { unique } from '../../base/collections.js';
import { toVerdict } from '../../base/errors.js';
import type { RunRecord } from '../../record/runRecord.js';
import { formatTimestamp } from '../../text/duration.js';
import { printableLine } from '../../text/printable.js';
import type { SuiteResult } from '../../verdict/model.js';
import type { PageRecord, PageSuite } from './data.js';

/** In the order of the page. `folder` is where the page will be written. */
export function packRecords({ shards, reruns }: SuiteResult, folder: string): Map<RunRecord, PageRecord> {
  const packed = new Map<RunRecord, PageRecord>();
  const add = (
    record: RunRecord,
    label: string,
    role: PageRecord['role'],
    state = endState(record),
  ): void => {
    const { shard, host, at } = record.header;
    const lanes: PageRecord['lanes'] = {};
    for (const { lane, gpus } of record.executions) lanes[lane] = gpus;
    packed.set(record, {
      label,
      shard: shard.index,
      role,
      state,
      host: printableLine(host),
      lanes,
      retiredGpus: record.retiredGpus.map(({ index }) => index),
      startedAt: at,
      seconds: Math.max(0, record.lastAt - at) / 1000,
      folder: relative(folder, record.folder),
    });
  };
  for (const { index, state, attempts } of shards) {
    for (const [position, record] of attempts.entries()) {
      const label = `Shard ${index}${attempts.length > 1 ? `, run ${position + 1}` : ''}`;
      if (position < attempts.length - 1) add(record, label, 'superseded');
      // A live run's record may lack its last event, so take the shard's state from the verdict.
      else if (state !== 'missing') add(record, label, 'current', state);
    }
  }
  for (const [position, record] of reruns.entries())
    add(record, reruns.length > 1 ? `Rerun ${position + 1}` : 'Rerun', 'rerun');
  return packed;
}

export function packSuite(suite: SuiteResult, records: Map<RunRecord, PageRecord>): PageSuite {
  const { title, strict, exitCode, header, build, planned, shards } = suite;
  // Shards may differ in prefix and versions, so list every distinct value.
  const listDistinct = (read: (of: RunRecord['header']) => string | undefined): string =>
    unique([...records.keys()].flatMap((record) => read(record.header) ?? [])).join(', ');
  const facts: [string, string][] = [
    ['Components', header.components.map(({ name }) => name).join(', ')],
    ['Tier', header.tier],
    ['Architecture', header.arch ?? ''],
    ['ROCm', listDistinct(({ rocmVersion }) => rocmVersion)],
    ['Package', build.packageVersion ?? ''],
    ['Started', formatTimestamp(build.startedAt)],
    ['TheRock', build.commit ?? ''],
    ['CI run', build.runId ?? ''],
    ...Object.entries(build.commits ?? {}),
    ['Prefix', listDistinct(({ prefix }) => prefix)],
    ['ctest', listDistinct(({ ctestVersion }) => ctestVersion)],
    ['rocm-ctest', listDistinct(({ runner }) => runner)],
    ['Plan', planned?.fingerprint ?? ''],
  ];
  return {
    title: printableLine(title),
    verdict: toVerdict(exitCode),
    strict,
    totalShards: header.shard.total,
    facts: facts.filter(([, value]) => value !== ''),
    missingShards: shards.filter(({ state }) => state === 'missing').map(({ index }) => index),
    records: [...records.values()],
  };
}

function endState({ finished, stopped }: RunRecord): PageRecord['state'] {
  return !finished ? 'killed' : stopped ? 'stopped' : 'finished';
}
