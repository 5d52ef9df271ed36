// Records for the reports' tests, of sizes and timings that real runs would take too long to produce.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chunks } from '../../dist/base/collections.js';
import { formatCaseLine } from '../../dist/record/caseFiles.js';
import { renderHtml } from '../../dist/report/html/render.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { Sandbox } from './sandbox.js';

const START = Date.UTC(2026, 0, 15, 9, 30);

/**
 * Writes one record for each list of tests, to `<folder>/<shard>`. A test has a `name`, and may have a `lane`, a
 * `slice`, a `log`, `everyCase` (a list of results), and the fields of a start and a result. The tests of a lane run one
 * after another. `retired` is the GPU that takes the `voided` ones with it, and `events` come before the results.
 */
export function writeShards(
  folder,
  shards,
  { component = 'blas', arch = 'gfx942', header: given, retired, omissions, narrowed, events = [] } = {},
) {
  const fingerprint = `${component}-${arch}`;
  const plan = shards.map((tests, position) => {
    const planned = [
      ...new Map(tests.map(({ name, slice }) => [name + slice?.index, { name, slice }])).values(),
    ];
    return JSON.stringify({
      type: 'plan-part',
      at: START,
      fingerprint,
      part: position + 1,
      of: shards.length,
      shard: position + 1,
      component,
      tests: planned,
    });
  });
  for (const [position, tests] of shards.entries()) {
    const header = {
      ...{ type: 'run-started', at: START, version: 3, runId: randomUUID(), runner: '0.1.0' },
      ...{ host: `node-${position + 1}`, shard: { index: position + 1, total: shards.length } },
      ...{ tier: 'full', arch, prefix: '/opt/rocm', ctestVersion: '3.25.1', gpus: [] },
      components: [{ name: component, payload: `/opt/rocm/bin/${component}`, changes: [] }],
      ...{ strict: false, allowSkipped: false, launcher: ['rocm-ctest'] },
      ...given,
    };
    const planned = {
      ...{ type: 'planned', at: START, fingerprint, selectionDigest: fingerprint },
      ...{ lanes: 1, gaps: [], components: [], omissions, narrowed },
    };
    const own = join(folder, String(position + 1));
    mkdirSync(own, { recursive: true });
    const results = resultsOf(own, component, tests);
    const voided = tests.flatMap(({ name, voided }, batch) => (voided ? { component, name, batch } : []));
    if (voided.length > 0) results.push({ type: 'gpu-retired', at: results.at(-1).at, ...retired, voided });
    const end = { type: 'run-finished', at: results.at(-1)?.at ?? START, exitCode: 0 };
    const lines = (events) => events.map((event) => JSON.stringify(event));
    writeFileSync(
      join(own, 'events.jsonl'),
      `${[...lines([header, planned]), ...plan, ...lines([...events.map((event) => ({ at: START, component, ...event })), ...results, end])].join('\n')}\n`,
    );
  }
}

/** Returns a folder with the report.html of such records. */
export function writePage(t, shards, options) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), shards, options);
  box.write('report.html', renderHtml(mergeRecords([box.path('shards')]), box.dir));
  return box.dir;
}

function resultsOf(folder, component, tests) {
  const clocks = new Map();
  const events = tests.flatMap((test, batch) => {
    const { name, slice, lane = 1, attempt = 1, round, check, portion, log = `logs/${name}.log` } = test;
    const { seconds = 1, notedSeconds = seconds, everyCase, ...result } = test;
    const start = clocks.get(lane) ?? START;
    const at = start + Math.round(notedSeconds * 1000);
    clocks.set(lane, at);
    const id = { component, name, slice, batch };
    const failures = everyCase?.filter(({ status }) => status !== 'passed' && status !== 'skipped') ?? [];
    const observed = everyCase && observe(folder, `cases-${batch}.jsonl`, everyCase, failures.length);
    return [
      { type: 'test-started', at: start, ...id, attempt, round, check, portion, lane, gpus: [lane - 1], log },
      ...chunks(failures, 500).map((cases) => ({ type: 'cases-finished', at, ...id, cases })),
      { type: 'test-finished', at, ...id, status: 'passed', seconds, ...observed, ...result },
    ];
  });
  return events.sort((a, b) => a.at - b.at);
}

function observe(folder, caseFile, results, failed) {
  writeFileSync(join(folder, caseFile), results.map(formatCaseLine).join(''));
  const skipped = results.filter(({ status }) => status === 'skipped').length;
  return {
    framework: 'GoogleTest',
    caseFile,
    cases: { ran: results.length, passed: results.length - skipped - failed, skipped, failed },
    ...(failed > 0 && { status: 'failed', end: 'clean' }),
  };
}

/** `amount` results named `<prefix>.c0` and so on. */
export function casesOf(prefix, amount, status = 'passed', fields = {}) {
  return Array.from({ length: amount }, (_, n) => ({
    name: `${prefix}.c${n}`,
    status,
    seconds: 0.01,
    ...fields,
  }));
}
