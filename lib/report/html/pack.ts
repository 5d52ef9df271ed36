// Turns a report into the page's data.
import { groupBy } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import type { Execution } from '../../record/runRecord.js';
import { printableLine } from '../../text/printable.js';
import { OUTCOMES, hasNoResult, isDoubtful } from '../../verdict/model.js';
import type { Outcome, Report, TestResult } from '../../verdict/model.js';
import { OUTCOME_WORDS, plainNotices } from '../wording.js';
import { countCaseOutcomes } from '../caseCounts.js';
import { CaseList } from './cases.js';
import { packFindings } from './causes.js';
import { CASES_ID, DATA_ID, TESTS_ID } from './data.js';
import type { ExecutionPath, PageData, PageTest, Tone } from './data.js';
import { Blocks, embedJson } from './embed.js';
import { OutputBudget } from './outputs.js';
import { packRecords, packSuite } from './records.js';
import { NON_RESULTS, TestPacker } from './tests.js';

/** The JSON of each of the page's data elements, by its id. `folder` is where the page will be written. */
export function packReport(report: Report, folder: string): Record<string, string> {
  const outputs = new OutputBudget();
  const paths = new Map<Execution, ExecutionPath>();
  const suites = report.suites.map((suite) => {
    const records = packRecords(suite, folder);
    // A title is its components and then, in brackets, its tier and architecture.
    const scope = report.suites.length > 1 ? suite.title.slice(suite.title.lastIndexOf(' (')) : '';
    return {
      packed: packSuite(suite, records),
      packer: new TestPacker(suite, [...records.keys()], outputs, paths),
      byOutcome: groupBy(suite.tests, ({ outcome }) => outcome),
      describeOrigin: ({ component }: TestResult) =>
        scope !== '' || suite.header.components.length > 1 ? printableLine(component + scope) : undefined,
    };
  });
  const tests = new Blocks<PageTest>();
  const positions = new Map<TestResult, number>();
  // Tests are packed worst first, so the worst also get the output budget first.
  for (const outcome of OUTCOMES) {
    for (const [suite, { packer, byOutcome, describeOrigin }] of suites.entries()) {
      for (const test of byOutcome.get(outcome) ?? []) {
        tests.add(packer.pack(test, positions.size, suite, describeOrigin(test)));
        positions.set(test, positions.size);
      }
    }
  }

  const { verdict, exitCode, problems, alerts, counts } = report;
  const { blocks, unlisted } = new CaseList(report, [...positions.keys()], paths, folder);
  const cases = countCaseOutcomes([...positions.keys()]);
  const data: PageData = {
    verdict,
    exitCode,
    problems,
    notices: plainNotices(report),
    alerts,
    ...packFindings(report, positions, paths),
    outcomes: [
      ...OUTCOMES.map((name) => ({
        name,
        words: OUTCOME_WORDS[name],
        tone: pickTone(name),
        tests: counts[name],
        cases: cases[name],
      })),
      ...NON_RESULTS.map((name) => ({ name, words: name, tone: 'idle' as const, tests: 0, cases: 0 })),
    ],
    outputs: outputs.cuts,
    unlisted,
    suites: suites.map(({ packed }) => packed),
  };
  return { [DATA_ID]: embedJson(data), [TESTS_ID]: tests.embed(), [CASES_ID]: blocks.embed() };
}

function pickTone(outcome: Outcome): Tone {
  if (outcome === 'passed') return 'good';
  return isFailure(outcome) ? 'bad' : hasNoResult(outcome) ? 'open' : isDoubtful(outcome) ? 'doubt' : 'idle';
}
