// Builds records from events, for results that real runs could give only slowly or by chance.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatCaseLine, formatNames } from '../../dist/record/caseFiles.js';

const GPU_FAULT = { kind: 'gpu-memory-fault', summary: 'a GPU memory fault' };

/** Case statuses that the record has no single word for. */
export const TROUBLES = {
  fault: { status: 'skipped', diagnosis: GPU_FAULT },
  'failed-by-fault': { status: 'failed', diagnosis: GPU_FAULT },
  'rerun-by-plugin': { status: 'passed', flaky: true },
};

let clock = Date.UTC(2026, 0, 15);

export class RecordBuilder {
  events = [];
  files = new Map();
  batch = 0;

  /** One shard of a plan whose `tests` all belong to shard 1, or with `sliced` to every shard. A test may be its name. */
  constructor({ tests = ['t'], sliced = false, planned = {}, ...header } = {}) {
    this.header = this.add('run-started', {
      version: 3,
      runId: randomUUID(),
      runner: '0.2.0',
      host: 'node-1',
      shard: { index: 1, total: 1 },
      tier: 'full',
      ctestVersion: '3.25.1',
      gpus: [],
      components: [{ name: 'blas', payload: '/opt/rocm/bin/blas', changes: [] }],
      strict: false,
      allowSkipped: false,
      launcher: ['rocm-ctest'],
      settings: {},
      ...header,
    });
    const { fingerprint = planned.rerunOf ? `rerun${clock}` : 'plan' } = planned;
    const { index, total } = this.header.shard;
    this.slice = sliced && !tests[0].repeated ? { index: index - 1, total } : undefined;
    this.add('plan-part', {
      fingerprint,
      part: 1,
      of: 1,
      shard: sliced ? 'every' : 1,
      component: 'blas',
      tests: tests.map((test) => (test.name ? test : { name: test })),
    });
    this.add('planned', {
      fingerprint,
      selectionDigest: 'all',
      lanes: 1,
      gaps: [],
      components: [],
      ...planned,
    });
  }

  add(type, fields) {
    this.events.push({ type, at: ++clock, ...fields });
    return this.events.at(-1);
  }

  /** A record of `--rerun` on this one. */
  rerun({ planned, ...options } = {}) {
    return new RecordBuilder({
      ...options,
      rerun: true,
      planned: { rerunOf: ['plan'], rerunOfRuns: [this.header.runId], ...planned },
    });
  }

  /**
   * One execution. `cases` gives the status of each case by name, from which its own status follows unless it is given.
   * Only troubled cases reach the record, and all reach the case file. With `status: null` it has no result.
   * `rest` are the portions that it left, and `positions` are those of its cases by name. `times` gives a case's seconds.
   */
  run({
    name = 't',
    cases,
    attempt = 1,
    gpu = 0,
    portion,
    round,
    check,
    rest,
    exitCode,
    times,
    ...result
  } = {}) {
    const id = { component: 'blas', name, slice: this.slice, batch: ++this.batch };
    this.last = id;
    this.add('test-started', {
      ...id,
      attempt,
      lane: gpu + 1,
      gpus: [gpu],
      log: 'log',
      portion: portion && this.store(portion),
      round,
      check,
      digest: result.digest,
    });
    const all = Object.entries(cases ?? {}).map(([own, status], at) => ({
      name: own,
      status,
      seconds: times?.(own, at) ?? 0,
      first: at === 0,
      position: result.positions?.[own],
      ...TROUBLES[status],
    }));
    const failed = all.filter(({ status }) => status !== 'passed' && status !== 'skipped');
    const recorded = all.filter(
      (own) => result.recordsPasses || failed.includes(own) || own.flaky || own.diagnosis,
    );
    for (let from = 0; from < recorded.length; from += 1000)
      this.add('cases-finished', { ...id, cases: recorded.slice(from, from + 1000) });
    if (result.status === null) return this;

    const passed = all.filter(({ status }) => status === 'passed').length;
    const caseFile = `cases-${id.batch}.jsonl`;
    if (cases) this.files.set(caseFile, all.map(formatCaseLine).join(''));
    this.add('test-finished', {
      ...id,
      status: failed.length > 0 ? 'failed' : 'passed',
      seconds: 1,
      ...(cases && {
        framework: 'GoogleTest',
        caseFile,
        ...(failed.length > 0 && result.status === undefined && this.blame(failed.at(-1))),
        unreached: rest && { count: rest.reduce((total, { count = 0 }) => total + count, 0) },
        cases: {
          ran: all.length,
          passed,
          failed: failed.length,
          skipped: all.length - passed - failed.length,
        },
      }),
      ...result,
    });
    if (rest) this.owe(rest, { after: { runId: this.header.runId, batch: id.batch } });
    if (exitCode !== undefined) this.add('test-suspected', { ...id, exitCode });
    return this;
  }

  blame({ status }) {
    if (this.header.version < 3) return { status, blamesCases: true };
    return { status, end: status === 'failed' ? 'clean' : 'cut' };
  }

  /** Without `fields`, the portions are all that the shard owes. */
  owe(portions, { of, ...fields } = {}) {
    const id = { component: 'blas', name: 't', slice: this.slice };
    const stored = { portions: portions.map((portion) => this.store(portion)), ...fields };
    if (this.header.version < 3)
      this.add('portions-formed', { ...id, ...stored, batch: fields.after?.batch });
    else this.add('cases-owed', { ...id, ...stored, of: of && this.store(of) });
    return this;
  }

  store({ names, ...portion }) {
    const id = names?.join('') ?? `${portion.slice.index}-${portion.slice.total}`;
    const namesFile = names && `portion-${id}.jsonl`;
    if (names) this.files.set(namesFile, formatNames(names));
    return { ...portion, namesFile, id: this.header.version < 3 ? id : undefined };
  }

  /** Retires the GPU of the last execution, and voids that. */
  retire(fields = {}) {
    this.add('gpu-retired', { index: 0, evidence: 'a control failed on it', voided: [this.last], ...fields });
    return this;
  }

  stop() {
    this.add('run-stopped', { reason: 'deadline', message: 'the deadline was reached', exitCode: 4 });
    return this;
  }

  abandon(message, fields) {
    this.add('batch-abandoned', { batch: this.batch, component: 'blas', message, ...fields });
    return this;
  }

  /** Leaves the record without an end. */
  kill() {
    this.killed = true;
    return this;
  }

  /** Returns the folder. */
  write(folder, { finished = !this.killed, caseFiles = true } = {}) {
    mkdirSync(folder, { recursive: true });
    const end = finished ? [{ type: 'run-finished', at: ++clock, exitCode: 0 }] : [];
    writeFileSync(
      join(folder, 'events.jsonl'),
      [...this.events, ...end].map((event) => `${JSON.stringify(event)}\n`).join(''),
    );
    for (const [name, text] of caseFiles ? this.files : []) writeFileSync(join(folder, name), text);
    return folder;
  }
}

export const record = (options) => new RecordBuilder(options);

/** Writes the records below one new folder of the test, and returns it. */
export function writeAll(t, records, options) {
  const folder = join((t.recordsFolder ??= t.testdir()), randomUUID());
  for (const [position, builder] of [records].flat().entries())
    builder.write(join(folder, String(position)), options);
  return folder;
}

/** The cases whose names are these letters. */
export const portion = (letters, reason = 'resume') => ({
  reason,
  names: [...letters],
  count: letters.length,
});
