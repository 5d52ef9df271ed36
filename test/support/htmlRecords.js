// Records for the page's tests, of sizes and timings that real runs would take too long to produce.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renderHtml } from '../../dist/report/html/render.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { Sandbox } from './sandbox.js';

const START = Date.UTC(2026, 0, 15, 9, 30);

/**
 * Writes one record for each list of tests, to `<folder>/<shard>`. A test has a `name`, and may have a `lane`,
 * a `slice`, a `log` and the fields of a result. The tests of a lane run one after another.
 */
export function writeShards(folder, shards, { component = 'blas', arch = 'gfx942' } = {}) {
  const fingerprint = `${component}-${arch}`;
  const plan = shards.map((tests, position) => {
    const planned = tests
      .filter(({ attempt = 1 }) => attempt === 1)
      .map(({ name, slice }) => ({ name, slice }));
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
      ...{ type: 'run-started', at: START, version: 1, runId: randomUUID(), runner: '0.1.0' },
      ...{ host: `node-${position + 1}`, shard: { index: position + 1, total: shards.length } },
      ...{ tier: 'full', arch, prefix: '/opt/rocm', ctestVersion: '3.25.1', gpus: [] },
      components: [{ name: component, payload: `/opt/rocm/bin/${component}`, changes: [] }],
      ...{ strict: false, allowSkipped: false, launcher: ['rocm-ctest'], flags: [] },
    };
    const planned = {
      ...{ type: 'planned', at: START, fingerprint, selectionDigest: fingerprint },
      ...{ lanes: 1, split: [], gaps: [], components: [] },
    };
    const results = resultsOf(component, tests);
    const end = { type: 'run-finished', at: results.at(-1)?.at ?? START, exitCode: 0 };
    const lines = (events) => events.map((event) => JSON.stringify(event));
    const own = join(folder, String(position + 1));
    mkdirSync(own, { recursive: true });
    writeFileSync(
      join(own, 'events.jsonl'),
      `${[...lines([header, planned]), ...plan, ...lines([...results, end])].join('\n')}\n`,
    );
  }
}

/** Returns a folder with the report.html of such records. */
export function writePage(t, shards) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), shards);
  box.write('report.html', renderHtml(mergeRecords([box.path('shards')]), box.dir));
  return box.dir;
}

function resultsOf(component, tests) {
  const clocks = new Map();
  const events = tests.flatMap((test, batch) => {
    const { name, slice, lane = 1, attempt = 1, seconds = 1, notedSeconds = seconds, log, ...result } = test;
    const start = clocks.get(lane) ?? START;
    const end = start + Math.round(notedSeconds * 1000);
    clocks.set(lane, end);
    const id = { component, name, slice, batch };
    return [
      {
        type: 'test-started',
        at: start,
        ...id,
        attempt,
        lane,
        gpus: [lane - 1],
        log: log ?? `logs/${name}.log`,
      },
      { type: 'test-finished', at: end, ...id, status: 'passed', seconds, ...result },
    ];
  });
  return events.sort((a, b) => a.at - b.at);
}
