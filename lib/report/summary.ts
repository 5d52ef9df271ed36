// The closing lines of a run or a merge.
import { formatDuration } from '../text/duration.js';
import { count, listSome } from '../text/phrases.js';
import { printableLine, truncate } from '../text/printable.js';
import type { Report, SuiteResult } from '../verdict/model.js';
import { TAG_WIDTH, printDetails, printOutput, tag } from './lines.js';
import { describeExpectedFailures, detailsOf, explainPart } from './details.js';
import { findingsOf, tellingExecution, tellingOutput } from './findings.js';
import { describeGroup, groupFindings } from './groups.js';
import type { Colour, Terminal } from './terminal.js';
import { describeCaseTotals, describeCounts, plainNotices, problemLabel } from './wording.js';

const VERDICT_COLOURS: Record<Report['verdict'], Colour> = {
  passed: 'green',
  failed: 'red',
  unproven: 'yellow',
};
/** A merge shows the output of this many failures. The reports hold the rest. */
const MOST_OUTPUTS = 20;
/** The failures share this many cases, and each gets at least one. */
const MOST_CASES = 30;

export interface SummaryOptions {
  /** The failures' output has not been printed yet. */
  withOutput: boolean;
  /** Where the reports are. */
  folder?: string;
}

export function printSummary(
  terminal: Terminal,
  report: Report,
  { withOutput, folder }: SummaryOptions,
): void {
  const margin = ' '.repeat(TAG_WIDTH + 1);
  const printNote = (word: string, colour: Colour, text: string): void => {
    const lines = text.split('\n').map((line) => printableLine(truncate(line, 4000)));
    terminal.print(`${terminal.paint(colour, word.padStart(TAG_WIDTH))} ${lines.join(`\n${margin}`)}`);
  };
  terminal.print('-'.repeat(TAG_WIDTH));
  const { groups, described } = groupFindings(findingsOf(report));
  const mostCases = Math.ceil(
    MOST_CASES / described.filter(({ part }) => part.caseResults.length > 0).length,
  );
  for (const [position, finding] of described.entries()) {
    const { part, label } = finding;
    const name = printableLine(truncate(label, 1000));
    const explanation = printableLine(explainPart(part));
    terminal.print(`${tag(terminal, part.outcome)} ${name}${explanation && ` - ${explanation}`}`);
    printDetails(terminal, detailsOf(finding, mostCases));
    if (withOutput && position < MOST_OUTPUTS)
      printOutput(terminal, name, tellingOutput(tellingExecution(part)));
  }
  for (const line of describeExpectedFailures(report))
    terminal.print(`${tag(terminal, 'expected-failure')} ${printableLine(truncate(line, 4000))}`);
  for (const group of groups) {
    const names = group.folded.map(({ label }) => printableLine(truncate(label, 200)));
    const others = `\nnot shown above: ${listSome(names, 20)}\nreport.html and summary.json have each, with its command`;
    printNote('Cause', 'red', describeGroup(group) + (names.length > 0 ? others : ''));
  }
  for (const notice of plainNotices(report)) printNote('Note', 'yellow', notice);
  for (const problem of report.problems) printNote(problemLabel(report), 'red', problem);
  for (const suite of report.suites)
    printNote('Suite', 'bold', describeSuite(suite, report.suites.length > 1));
  if (folder !== undefined) printNote('Reports', 'bold', folder);
  for (const alert of report.alerts) printNote('WARNING', 'red', alert);
  printNote(report.verdict.toUpperCase(), VERDICT_COLOURS[report.verdict], describeCounts(report.counts));
  terminal.resumeCommands();
}

export function describeSuite(
  { title, header, shards, tests, counts }: SuiteResult,
  withCounts: boolean,
): string {
  const present = shards.flatMap(({ attempts }) => attempts.slice(-1));
  const seconds = present.reduce(
    (most, record) => Math.max(most, (record.lastAt - record.header.at) / 1000),
    0,
  );
  const rounds = tests.reduce(
    (most, { parts, fixture }) =>
      fixture ? most : parts.reduce((own, { rate }) => Math.max(own, rate?.runs ?? 0), most),
    0,
  );
  return [
    title,
    shards.length > 1
      ? `${present.length} of ${count(shards.length, 'shard')}, the slowest ${formatDuration(seconds)}`
      : `shard ${header.shard.index}/${header.shard.total} in ${formatDuration(seconds)}`,
    rounds > 0 && count(rounds, 'round'),
    ...describeCaseTotals(tests),
    withCounts && describeCounts(counts),
  ]
    .filter(Boolean)
    .join(', ');
}
