// The closing report's lines for one cause. Each has a priority, which decides what fits on the screen.
import { relative } from 'node:path';
import { isGpuFault } from '../model/cause.js';
import { shortenName, truncate } from '../text/printable.js';
import type { Report } from '../verdict/model.js';
import type { Excerpt } from './excerpt.js';
import { getFailureDetails, listFacts } from './failure.js';
import { type ReportedCause, causeHeadline, buildFindings, namesIn } from './findings.js';
import { TAGS, type Tag } from './lines.js';
import { describeNames } from './overview.js';
import { shortCommand } from './reproduce.js';
import { OUTCOME_WORDS, describePlace } from './wording.js';

/** Later causes get only a headline. */
const MOST_BLOCKS = 10;
/** Later headlines get a low priority, so that they leave room for the details of the first causes. */
const MOST_HEADLINES = 20;
/** Lines of output to quote for a cause: `usual`, or `ofFew` if there are at most `few` causes. */
const QUOTED_LINES = { usual: 5, ofFew: 15, few: 2 };
const VERBOSE_WIDTH = 1000;

/** Lines are admitted lowest number first, until the screen is full. Added fractions order lines within a level. */
export const Priority = { always: 0, headline: 1, trait: 2, example: 3, rest: 4, spare: 5 } as const;

export interface Line {
  priority: number;
  text: string;
  tag?: Tag;
  /** A `quote` is test output. A `command` is already escaped, and is never wrapped, so that it can be pasted. */
  style?: 'dim' | 'quote' | 'command';
  /** Keep the line breaks in `text`. By default they are escaped, since they come from a name or a message. */
  hasBreaks?: boolean;
  /** The noun under which the line is counted if it does not fit, as in "3 more causes". */
  noun?: string;
}

export function describeBlock(
  report: Report,
  cause: ReportedCause,
  position: number,
  { columns, verbose }: { columns: number; verbose: boolean },
): Line[] {
  const { causes, labelTest } = buildFindings(report);
  const { example, size, traits, summary } = cause;
  const { result, execution, outcome, explanation = '' } = example;
  const width = verbose ? VERBOSE_WIDTH : columns;
  const [, neighbour] = namesIn(cause, 2);
  const name = result
    ? `case ${shortenName(result.name, neighbour, width - 13)}`
    : truncate(labelTest(example), width);
  const headline: Line = {
    priority: position < MOST_HEADLINES ? Priority.headline : Priority.rest,
    tag: TAGS[outcome],
    text: size > 1 ? causeHeadline(cause) : `${name} - ${summary}`,
    noun: 'cause',
  };
  if (position >= MOST_BLOCKS && !verbose) return [headline];

  const line = (priority: number, text: string | false | undefined, style?: Line['style']): Line[] =>
    text ? [{ priority, text, style }] : [];
  // A cause gets its whole example before the next cause gets any. Within an example, the command goes first.
  const forExample = Priority.example + position / MOST_BLOCKS;
  const details = getFailureDetails(example);
  const word = OUTCOME_WORDS[outcome];
  const remarks = [
    result?.parameter !== undefined && `with the parameter ${result.parameter}`,
    explanation !== word && !summary.includes(explanation) && explanation.replace(`${word}; `, ''),
  ].filter(Boolean);
  const listsNames = size === 1 || traits.length === 0;
  const { record, gpus = [], log = '' } = execution ?? {};
  const place = record && describePlace(record.header.host, gpus.length > 1 ? [] : gpus);
  const mostQuoted = verbose
    ? Infinity
    : causes.length > QUOTED_LINES.few
      ? QUOTED_LINES.usual
      : QUOTED_LINES.ofFew;
  return [
    headline,
    ...traits.flatMap((text) => line(Priority.trait + position / MOST_BLOCKS, text)),
    ...line(Priority.trait, size > 1 && listsNames && describeNames(cause, width)),
    ...line(
      remarks.length > 0 ? forExample + 0.08 : Priority.rest,
      [!listsNames && `such as ${name}`, ...remarks].filter(Boolean).join(', '),
      'dim',
    ),
    ...quoteExcerpt(details.excerpt, mostQuoted, 2 * width - 10, forExample + 0.02),
    ...(verbose
      ? listFacts(details).flatMap(({ label, text, isCommand }) =>
          line(Priority.always, `${label}: ${text}`, isCommand ? 'command' : 'dim'),
        )
      : [
          ...line(forExample + 0.07, details.advice && `try: ${details.advice}`, 'dim'),
          ...line(
            isGpuFault(example.diagnosis) ? forExample : Priority.rest,
            place && `on ${place}; log: ${shortPath(log)}`,
            'dim',
          ),
          ...line(forExample, shortCommand(cause), 'command'),
        ]),
  ];
}

/** The focus line has the highest priority, then the lines after it, then those before it. */
function quoteExcerpt({ lines, focus }: Excerpt, most: number, width: number, priority: number): Line[] {
  const first = Math.min(focus, lines.length - 1);
  return lines.flatMap((text, position): Line[] => {
    const rank = position >= first ? position - first : lines.length - 1 - position;
    const linePriority = (rank < QUOTED_LINES.usual ? priority : Priority.spare) + rank / 100;
    return rank < most ? [{ priority: linePriority, text: truncate(text, width), style: 'quote' }] : [];
  });
}

/** Relative to the working directory if the path is inside it, else unchanged. */
export function shortPath(path: string): string {
  const inside = relative('.', path);
  return inside === '' || inside.startsWith('..') ? path : inside;
}
