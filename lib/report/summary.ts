// The closing lines of a run or a merge.
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import { printableLine, truncate } from '../text/printable.js';
import type { Report, SuiteResult } from '../verdict/model.js';
import { sumCases } from '../verdict/reconcile.js';
import { TAG_WIDTH, printOutput, tag } from './console.js';
import { reproduceCommand } from './reproduce.js';
import type { Colour, Terminal } from './terminal.js';
import { describeCounts, findingsOf, tellingOutput } from './wording.js';

const VERDICT_COLOURS: Record<Report['verdict'], Colour> = {
  passed: 'green',
  failed: 'red',
  unproven: 'yellow',
};
/** A merge shows the output of this many failures. The reports hold the rest. */
const MOST_OUTPUTS = 20;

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
  for (const [position, { suite, test, part, label }] of findingsOf(report).entries()) {
    const name = printableLine(truncate(label, 1000));
    terminal.print(
      `${tag(terminal, part.outcome)} ${name}${part.explanation ? ` - ${printableLine(part.explanation)}` : ''}`,
    );
    if (withOutput && position < MOST_OUTPUTS) printOutput(terminal, name, tellingOutput(part));
    if (part.deciding)
      terminal.print(terminal.paint('dim', `${margin}log: ${printableLine(part.deciding.log)}`));
    terminal.print(`${margin}${reproduceCommand(suite, test, part)}`);
  }
  for (const notice of report.notices) printNote('Note', 'yellow', notice);
  for (const problem of report.problems) printNote('Unproven', 'red', problem);
  for (const suite of report.suites)
    printNote('Suite', 'bold', describeSuite(suite, report.suites.length > 1));
  if (folder !== undefined) printNote('Reports', 'bold', folder);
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
  const cases = sumCases(tests.flatMap((test) => test.cases ?? []));
  return [
    title,
    shards.length > 1
      ? `${present.length} of ${count(shards.length, 'shard')}, the slowest ${formatDuration(seconds)}`
      : `shard ${header.shard.index}/${header.shard.total} in ${formatDuration(seconds)}`,
    cases &&
      `${count(cases.ran, 'GoogleTest case')}${cases.skipped > 0 ? ` (${cases.skipped} skipped)` : ''}`,
    withCounts && describeCounts(counts),
  ]
    .filter(Boolean)
    .join(', ');
}
