// Reads what Catch2's default reporter prints, and the totals of its compact one.
import { noCases } from '../../model/cases.js';
import { type LineReader, OutputLines } from '../outputLines.js';
import { FATAL_SIGNAL, type ReportedCase, type Catch2Report } from './report.js';

const DASHES = /-{39}$/;
const DOTS = /^\.{39,}$/;
const ASSERTION = /:\d+: (FAILED|SKIPPED):$/;
const OPENING = /^(Randomness seeded to|RNG seed): \d+$/;
const ALL_PASSED =
  /^(?:All tests passed \(\d+ assertions? in|Passed(?: all| both)?) (\d{1,9}) test cases?(?:\)| with \d+ assertions?\.| \(no assertions\)\.)$/;
const SOME_FAILED = /^Failed(?: all| both)? (\d{1,9}) test cases?, failed .* assertions?\.$/;
const TOTALS = /^test cases: +(\d{1,9})((?: \| +\d{1,9} (?:passed|failed|skipped|failed as expected))+)$/;
const MOST_HEADING_LINES = 60;
const MOST_MESSAGE_LINES = 40;
const MOST_MENTIONS = 20_000;

export class ConsoleReader implements LineReader {
  readonly marks = [
    '-'.repeat(39),
    '='.repeat(39),
    'test case',
    'FAILED:',
    'SKIPPED:',
    'Filters: ',
    ' seed',
    'No tests ran',
  ];
  /** A run has begun and not given its totals. */
  endedEarly = false;
  private readonly lines = new OutputLines(this);
  private readonly report: Catch2Report = { expectedFailures: 0, mentions: [] };
  /** The lines since the dashes that may open a heading. */
  private heading: string[] = [];
  private current?: { name: string; sections: string[]; mentions: number };
  private assertion?: { mention: ReportedCase; lines: string[]; section: string[] };
  private afterDivider = false;

  /** With `one` program, only the last totals count: earlier totals come from a child that a case started. */
  constructor(private readonly programs: 'one' | 'any') {}

  get wantsAll(): boolean {
    return this.heading.length > 0 || this.assertion !== undefined || this.afterDivider;
  }

  feed(bytes: Buffer): void {
    this.lines.feed(bytes);
  }

  /** Undefined if the output held no sign of Catch2. */
  end(): Catch2Report | undefined {
    this.lines.end();
    return this.report.totals || this.endedEarly ? this.report : undefined;
  }

  take(line: string): void {
    this.readHeading(line);
    this.readAssertion(line);
    this.readTotals(line);
    // Version 2 opens with nothing but its filters, which other programs may print too.
    const opens =
      this.programs === 'one'
        ? line.startsWith('Filters: ') || OPENING.test(line)
        : /^Randomness/.test(line) && OPENING.test(line);
    if (opens) this.endedEarly = true;
    this.afterDivider = line.endsWith('='.repeat(39));
  }

  /** A heading is: dashes, the case's name, its sections, dashes, a source location, dots. */
  private readHeading(line: string): void {
    if (!DOTS.test(line)) {
      if (this.heading.length > 0 || DASHES.test(line)) this.heading.push(line);
      if (this.heading.length <= MOST_HEADING_LINES) return;
      const next = this.heading.findIndex((earlier, index) => index > 0 && DASHES.test(earlier));
      this.heading = next < 0 ? [] : this.heading.slice(next);
      return;
    }
    const [from, to] = this.heading
      .flatMap((earlier, index) => (DASHES.test(earlier) ? index : []))
      .slice(-2);
    const names = to === undefined ? [] : this.heading.slice((from ?? 0) + 1, to);
    this.heading = [];
    if (names.length === 0) return;
    const sections = names.findIndex((name, index) => index > 0 && /^ {2}\S/.test(name));
    const [own, rest] = sections < 0 ? [names, []] : [names.slice(0, sections), names.slice(sections)];
    this.current = {
      name: own.map((part) => part.trim()).join(' '),
      sections: rest.map((part) => part.trim()),
      mentions: 0,
    };
    this.endedEarly = true;
  }

  private readAssertion(line: string): void {
    const { assertion, current, report } = this;
    if (assertion && line !== '' && assertion.lines.length <= MOST_MESSAGE_LINES) {
      const { mention, lines, section } = assertion;
      if (lines.at(-1)?.endsWith('fatal error condition:') && FATAL_SIGNAL.test(line))
        report.fatal = mention.name;
      lines.push(line.slice(0, 500));
      mention.message = [...lines, ...section].join('\n');
      return;
    }
    this.assertion = undefined;
    const [, word] = ASSERTION.exec(line) ?? [];
    if (!current || word === undefined) return;
    const section = current.sections.length > 0 ? [`in the section ${current.sections.join(' / ')}`] : [];
    const status = word === 'FAILED' ? 'failed' : 'skipped';
    const mention: ReportedCase = { name: current.name, status, message: [line, ...section].join('\n') };
    this.assertion = { mention, lines: [line], section };
    // A check in a loop can fail millions of times.
    if (current.mentions++ < 10 && report.mentions.length < MOST_MENTIONS) report.mentions.push(mention);
  }

  private readTotals(line: string): void {
    const [, ran, columns = ''] = TOTALS.exec(line) ?? [];
    const column = (label: string): number =>
      Number(new RegExp(`(\\d+) ${label}($| \\|)`).exec(columns)?.[1] ?? 0);
    const [passed, failed] = [ALL_PASSED.exec(line)?.[1], SOME_FAILED.exec(line)?.[1]];
    if (ran !== undefined)
      this.addTotals(Number(ran), column('failed'), column('skipped'), column('failed as expected'));
    else if (passed !== undefined) this.addTotals(Number(passed));
    else if (failed !== undefined) this.addTotals(Number(failed), Number(failed));
    else if (/^No tests ran\.?$/.test(line) && (this.afterDivider || this.endedEarly)) this.addTotals(0);
  }

  private addTotals(ran: number, failed = 0, skipped = 0, expectedFailures = 0): void {
    const { report } = this;
    if (this.programs === 'one' || !report.totals) {
      report.totals = noCases();
      report.expectedFailures = 0;
    }
    // A signal that was fatal to a child, or to an earlier program behind a driver, did not end the test.
    if (report.fatal !== this.current?.name) report.fatal = undefined;
    report.totals.ran += ran;
    report.totals.passed += ran - failed - skipped;
    report.totals.skipped += skipped;
    report.totals.failed += failed;
    report.expectedFailures += expectedFailures;
    this.endedEarly = false;
    this.current = undefined;
  }
}
