// The report that ends a run or a merge. It fits on one screen, however much has failed.
import { groupBy, sum } from '../base/collections.js';
import { count } from '../text/phrases.js';
import { printableLine, truncate } from '../text/printable.js';
import type { Report } from '../verdict/model.js';
import { type Line, Priority, describeBlock, shortPath } from './block.js';
import { buildFindings } from './findings.js';
import { MARGIN, TAGS, TAG_WIDTH, type Tag, paintTag } from './lines.js';
import { describeSkip, describeSuite, describeTolerated, describeTotals } from './overview.js';
import type { Terminal } from './terminal.js';
import { plainNotices, problemLabel } from './wording.js';

const MOST_ROWS = 40;
const MOST_VERBOSE_CAUSES = 200;
const MOST_SKIP_REASONS = 3;
/** The width to which names and quotes are cut when stdout is not a terminal. */
const LOG_WIDTH = 160;
const VERDICT_COLOURS = { passed: 'green', failed: 'red', unproven: 'yellow' } as const;

interface ClosingOptions {
  /** Where the reports are. */
  folder?: string;
  /** Print every detail of each cause, with no limit on the rows. */
  verbose?: boolean;
}

export function printClosingReport(terminal: Terminal, report: Report, options: ClosingOptions): void {
  const { folder, verbose = false } = options;
  const { causes, tolerated, skips } = buildFindings(report);
  const columns = (terminal.columns ?? LOG_WIDTH) - MARGIN.length;
  const list = (
    texts: readonly string[],
    noun: string,
    tag: Tag,
    firstPriority: number = Priority.always,
  ): Line[] =>
    texts.map((text, position) => ({
      priority: position === 0 ? firstPriority : position < 3 ? Priority.trait : Priority.rest,
      text,
      tag,
      noun,
      hasBreaks: true,
    }));
  const shown = causes.slice(0, verbose ? MOST_VERBOSE_CAUSES : MOST_ROWS);
  const body: Line[] = [
    ...shown.flatMap((cause, position) => describeBlock(report, cause, position, { columns, verbose })),
    ...tolerated.map((cause) => ({
      priority: Priority.always,
      tag: TAGS[cause.example.outcome],
      text: describeTolerated(report, cause, columns),
    })),
    ...skips.slice(0, MOST_SKIP_REASONS).map((skip, position) => ({
      priority: position === 0 ? Priority.headline : Priority.rest,
      tag: TAGS.skipped,
      text: truncate(describeSkip(skip), columns),
    })),
    ...list(plainNotices(report), 'note', ['Note', 'yellow'], Priority.headline),
    ...list(report.problems, 'problem', [problemLabel(report), 'red']),
    ...list(report.alerts, 'warning', ['WARNING', 'red']),
    ...list(
      report.suites.map((suite) => describeSuite(suite, report.suites.length > 1)),
      'suite',
      ['Suite', 'bold'],
    ),
  ];
  const ending: Line[] = [
    ...list(folder === undefined ? [] : [shortPath(folder)], '', ['Reports', 'bold']),
    ...list([describeTotals(report.suites)], '', [
      report.verdict.toUpperCase(),
      VERDICT_COLOURS[report.verdict],
    ]),
  ];

  const countRows = (line: Line): number =>
    sum(
      toRows(terminal, line),
      ({ length }) => Math.ceil((MARGIN.length + length) / (terminal.columns ?? Infinity)) || 1,
    );
  // Two rows are reserved: the separator above the report, and the count of what did not fit.
  let rowsLeft = verbose ? Infinity : MOST_ROWS - 2 - sum(ending, countRows);
  const admitted = new Set(
    body.toSorted((a, b) => a.priority - b.priority).filter((line) => (rowsLeft -= countRows(line)) >= 0),
  );
  const omitted = [
    ...body.filter((line) => !admitted.has(line)),
    ...causes.slice(shown.length).map(() => ({ noun: 'cause' })),
  ];
  const more = [...groupBy(omitted, ({ noun }) => noun)].flatMap(([noun, { length }]) =>
    noun ? count(length, `more ${noun}`) : [],
  );

  terminal.print('-'.repeat(TAG_WIDTH));
  for (const line of body) if (admitted.has(line)) print(terminal, line);
  if (more.length > 0) print(terminal, { tag: ['…', 'bold'], text: `${more.join(', ')}: see report.html` });
  for (const line of ending) print(terminal, line);
  terminal.resumeCommands();
}

/** Escapes the text and, on a terminal, wraps it at word boundaries. Commands are never wrapped. */
function toRows({ columns }: Terminal, { text, style, hasBreaks }: Omit<Line, 'priority'>): string[] {
  if (style === 'command') return [text];
  const lead = style === 'quote' ? '| ' : '';
  const rows = (hasBreaks ? text.split('\n') : [text]).map((row) =>
    printableLine(truncate(row.replaceAll('\t', '  '), 4000)),
  );
  const width = Math.max(20, (columns ?? 0) - MARGIN.length - lead.length);
  const wrapped = new RegExp(`(?:^\\s*)?\\S(?:.{0,${width - 2}}\\S)?(?=\\s|$)|\\S+`, 'g');
  return (
    columns === undefined ? rows : rows.flatMap((row) => (row.length > width && row.match(wrapped)) || row)
  ).map((row) => lead + row);
}

function print(terminal: Terminal, line: Omit<Line, 'priority'>): void {
  const { tag, style } = line;
  const lead = tag ? `${paintTag(terminal, ...tag)} ` : MARGIN;
  const text = lead + toRows(terminal, line).join(`\n${MARGIN}`);
  if (style === 'quote') terminal.printUntrusted(text);
  else terminal.print(style === 'dim' ? terminal.paint('dim', text) : text);
}
