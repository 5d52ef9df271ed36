// Turns a report into the page's data.
import { chunks, groupBy } from '../../base/collections.js';
import { ExitCode } from '../../base/errors.js';
import { isFailure } from '../../model/status.js';
import type { RunRecord } from '../../record/runRecord.js';
import {
  OUTCOMES,
  type Outcome,
  type Report,
  type SuiteResult,
  hasNoResult,
  isDoubtful,
} from '../../verdict/model.js';
import { describeCause, findingsOf } from '../findings.js';
import { testsIn } from '../groups.js';
import { OUTCOME_WORDS, plainNotices } from '../wording.js';
import type { PageData, PageRecord, PageSuite, Tone } from './data.js';
import { embedJson } from './embed.js';
import { factsOf, packRecords } from './records.js';
import { Shared } from './shared.js';
import { NON_RESULTS, TestPacker } from './tests.js';

/** Tests become JSON this many at a time, so that a large merge never holds all of them in two forms. */
const TESTS_AT_ONCE = 200;

/** The JSON of `PageData`, and of the list of `PageTest`. `folder` is where the page will lie. */
export function packReport(report: Report, folder: string): { data: string; tests: string } {
  const shared = new Shared();
  const groups = findingsOf(report).causes.slice(0, 20);
  const suites = report.suites.map((suite, position) => {
    const records = packRecords(suite, folder);
    return {
      packed: packSuite(suite, records),
      packer: new TestPacker(suite, position, [...records.keys()], groups, shared),
      byOutcome: groupBy(suite.tests, ({ outcome }) => outcome),
    };
  });
  // The worst come first in the page, and so they also have the first claim on its room for output.
  const tests = OUTCOMES.flatMap((outcome) =>
    suites.flatMap(({ packer, byOutcome }) =>
      chunks(byOutcome.get(outcome) ?? [], TESTS_AT_ONCE).map((some) =>
        embedJson(some.map((test) => packer.pack(test))).slice(1, -1),
      ),
    ),
  );

  const { verdict, exitCode, problems, alerts, counts } = report;
  const data: PageData = {
    verdict,
    exitCode,
    problems,
    notices: plainNotices(report),
    alerts,
    groups: groups.map((group) => ({
      title: describeCause(group),
      advice: group.example.diagnosis?.advice,
      tests: testsIn(group).size,
    })),
    outcomes: [
      ...OUTCOMES.map((name) => ({
        name,
        words: OUTCOME_WORDS[name],
        tone: toneOf(name),
        tests: counts[name],
      })),
      ...NON_RESULTS.map((name) => ({ name, words: name, tone: 'idle' as const, tests: 0 })),
    ],
    outputs: shared.outputs.cuts,
    texts: [...shared.texts.keys()],
    suites: suites.map(({ packed }) => packed),
  };
  return { data: embedJson(data), tests: `[${tests.join(',')}]` };
}

function packSuite(suite: SuiteResult, records: Map<RunRecord, PageRecord>): PageSuite {
  const { title, strict, exitCode, header, shards } = suite;
  return {
    title,
    verdict: exitCode === ExitCode.passed ? 'passed' : exitCode === ExitCode.failed ? 'failed' : 'unproven',
    strict,
    totalShards: header.shard.total,
    facts: factsOf(suite, [...records.keys()]),
    missingShards: shards.filter(({ state }) => state === 'missing').map(({ index }) => index),
    records: [...records.values()],
  };
}

function toneOf(outcome: Outcome): Tone {
  if (outcome === 'passed') return 'good';
  return isFailure(outcome) ? 'bad' : hasNoResult(outcome) ? 'open' : isDoubtful(outcome) ? 'doubt' : 'idle';
}
