// Turns a report into the page's data.
import { join, relative } from 'node:path';
import { ExitCode } from '../../base/errors.js';
import type { Slice } from '../../plan/tests.js';
import { isFailure } from '../../record/events.js';
import {
  OUTCOMES,
  type Outcome,
  type Part,
  type Report,
  type SuiteResult,
  type TestResult,
  displayName,
  hasNoResult,
  isDoubtful,
} from '../../record/model.js';
import type { Execution } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import { OUTCOME_WORDS, reproduceCommand } from '../wording.js';
import type { PageData, PageExecution, PagePart, PageSuite, PageTest, Tone } from './data.js';
import { type Output, allotOutputs } from './outputs.js';
import { factsOf, packRecords } from './records.js';

const LONGEST_TEXT = 2000;

interface Shared {
  folder: string;
  outputs: Map<Execution, Output>;
  /** The position of a text in `PageData.texts`. */
  share: (text: string) => number;
}

export function packReport(report: Report, folder: string): PageData {
  const texts = new Map<string, number>();
  const share = (text: string): number => {
    if (!texts.has(text)) texts.set(text, texts.size);
    return texts.get(text) ?? 0;
  };
  const outputs = allotOutputs(report);
  const suites = report.suites.map((suite) => packSuite(suite, { folder, outputs, share }));
  const cuts = { shortened: 0, dropped: 0 };
  for (const { cut } of outputs.values()) if (cut) cuts[cut]++;
  const { verdict, exitCode, problems, notices, counts } = report;
  return {
    ...{ verdict, exitCode, problems, notices },
    outcomes: OUTCOMES.map((name) => ({
      name,
      words: OUTCOME_WORDS[name],
      tone: toneOf(name),
      tests: counts[name],
    })),
    outputs: cuts,
    texts: [...texts.keys()],
    suites,
  };
}

function packSuite(suite: SuiteResult, { folder, outputs, share }: Shared): PageSuite {
  const records = packRecords(suite, folder);
  const places = new Map(
    [...records.keys()].map((record, index) => [record, { index, inside: join(record.folder, '/') }]),
  );
  const shareSentence = (text: string | undefined): number | undefined =>
    text === undefined ? undefined : share(truncate(text, LONGEST_TEXT));

  const packExecution = (execution: Execution, part: Part): PageExecution => {
    const { record, lane, startedAt, status, suspicion, log, cases } = execution;
    const place = places.get(record);
    if (!place) throw new RangeError(`${record.folder} is not a record of ${suite.title}`);
    // A test that was running when its shard was killed ran at least until the record's last event.
    const seconds =
      status === 'interrupted' && execution.seconds === 0
        ? Math.max(0, record.lastAt - startedAt) / 1000
        : execution.seconds;
    const slice = describeSlice(execution.slice);
    return [
      place.index,
      lane,
      Math.max(0, startedAt - record.header.at) / 1000,
      round(seconds),
      OUTCOMES.indexOf(suspicion === undefined ? status : 'suspicious'),
      // `relative` is too slow to call for every test of a large merge.
      log.startsWith(place.inside) ? log.slice(place.inside.length) : relative(record.folder, log),
      ...ifAny({
        slice: slice === describeSlice(part.slice) ? undefined : slice,
        cause: shareSentence(suspicion ?? execution.cause),
        cases,
        ...outputs.get(execution),
      }),
    ];
  };

  const packPart = (test: TestResult, part: Part): PagePart => {
    const tone = toneOf(part.outcome);
    const isSettled = tone === 'good' || tone === 'idle';
    return [
      part.shard,
      OUTCOMES.indexOf(part.outcome),
      part.executions.map((execution) => packExecution(execution, part)),
      ...ifAny({
        slice: describeSlice(part.slice),
        explanation: shareSentence(part.explanation),
        command: isSettled ? undefined : splitCommand(reproduceCommand(suite, test, part), share),
      }),
    ];
  };

  const packTest = (test: TestResult): PageTest => [
    displayName(test),
    share(test.component),
    OUTCOMES.indexOf(test.outcome),
    round(test.seconds),
    test.parts.map((part) => packPart(test, part)),
    ...ifAny({ fixture: test.fixture || undefined, cases: test.cases }),
  ];

  const { title, strict, exitCode, header, shards, tests } = suite;
  return {
    title,
    verdict: exitCode === ExitCode.passed ? 'passed' : exitCode === ExitCode.failed ? 'failed' : 'unproven',
    strict,
    totalShards: header.shard.total,
    facts: factsOf(suite, [...records.keys()]),
    missingShards: shards.filter(({ state }) => state === 'missing').map(({ index }) => index),
    records: [...records.values()],
    tests: tests.map(packTest),
  };
}

/** Commands differ only from `--shard` on. The page joins the halves again, so any cut would be correct. */
function splitCommand(command: string, share: Shared['share']): [number, string] {
  const cut = Math.max(0, command.indexOf(' --shard '));
  return [share(command.slice(0, cut)), command.slice(cut)];
}

/** The optional last element of a tuple. */
function ifAny<T extends object>(notes: T): [T] | [] {
  for (const key in notes) if (notes[key] !== undefined) return [notes];
  return [];
}

function toneOf(outcome: Outcome): Tone {
  if (outcome === 'passed') return 'good';
  return isFailure(outcome) ? 'bad' : hasNoResult(outcome) ? 'open' : isDoubtful(outcome) ? 'doubt' : 'idle';
}

function describeSlice(slice: Slice | undefined): string | undefined {
  return slice && slice.total > 1 ? `${slice.index + 1}/${slice.total}` : undefined;
}

function round(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}
