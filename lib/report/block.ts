// The closing report's lines for one cause. Each has a priority, which decides what fits on the screen.
import { relative } from 'node:path';
import { isGpuFault } from '../model/cause.js';
import { shortenName, truncate } from '../text/printable.js';
import type { Report } from '../verdict/model.js';
import type { Excerpt } from './excerpt.js';
import { getFailureDetails, listFacts } from './failure.js';
import { type ReportedCause, describeCause, buildFindings, namesIn } from './findings.js';
import { TAGS } from './lines.js';
import { describeNames } from './overview.js';
import { shortCommand } from './reproduce.js';
import type { Colour } from './terminal.js';
import { OUTCOME_WORDS, describePlace } from './wording.js';

/** Later causes get only a headline. */
const MOST_BLOCKS = 10;
/** Later headlines get a low priority, so that they leave room for the details of the first causes. */
const MOST_HEADLINES = 20;
/** Lines of output to quote for a cause: `usual`, or `ofFew` if there are at most `few` causes. */
const QUOTED_LINES = { usual: 5, ofFew: 15, few: 2 };
const VERBOSE_ROOM = 1000;

/** Lines are admitted lowest number first, until the screen is full. Added fractions order lines within a level. */
export const Need = { always: 0, headline: 1, trait: 2, example: 3, rest: 4, spare: 5 } as const;

export interface Line {
  need: number;
  text: string;
  tag?: readonly [word: string, colour: Colour];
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
  { room: columns, verbose }: { room: number; verbose: boolean },
): Line[] {
  const { causes, labelTest } = buildFindings(report);
  const { example, size, traits, summary } = cause;
  const { result, execution, outcome, explanation = '' } = example;
  const room = verbose ? VERBOSE_ROOM : columns;
  const [, neighbour] = namesIn(cause, 2);
  const name = result
    ? `case ${shortenName(result.name, neighbour, room - 13)}`
    : truncate(labelTest(example), room);
  const headline: Line = {
    need: position < MOST_HEADLINES ? Need.headline : Need.rest,
    tag: TAGS[outcome],
    text: size > 1 ? describeCause(cause) : `${name} - ${summary}`,
    noun: 'cause',
  };
  if (position >= MOST_BLOCKS && !verbose) return [headline];

  const line = (need: number, text: string | false | undefined, style?: Line['style']): Line[] =>
    text ? [{ need, text, style }] : [];
  // A cause gets its whole example before the next cause gets any. Within an example, the command goes first.
  const forExample = Need.example + position / MOST_BLOCKS;
  const details = getFailureDetails(example);
  const word = OUTCOME_WORDS[outcome];
  const remarks = [
    result?.parameter !== undefined && `with the parameter ${result.parameter}`,
    explanation !== word && !summary.includes(explanation) && explanation.replace(`${word}; `, ''),
  ].filter(Boolean);
  const isNamed = size === 1 || traits.length === 0;
  const { record, gpus = [], log = '' } = execution ?? {};
  const place = record && describePlace(record.header.host, gpus.length > 1 ? [] : gpus);
  const mostQuoted = verbose
    ? Infinity
    : causes.length > QUOTED_LINES.few
      ? QUOTED_LINES.usual
      : QUOTED_LINES.ofFew;
  return [
    headline,
    ...traits.flatMap((text) => line(Need.trait + position / MOST_BLOCKS, text)),
    ...line(Need.trait, size > 1 && isNamed && describeNames(cause, room)),
    ...line(
      remarks.length > 0 ? forExample + 0.08 : Need.rest,
      [!isNamed && `such as ${name}`, ...remarks].filter(Boolean).join(', '),
      'dim',
    ),
    ...quote(details.excerpt, mostQuoted, 2 * room - 10, forExample + 0.02),
    ...(verbose
      ? listFacts(details).flatMap(({ label, text, isCommand }) =>
          line(Need.always, `${label}: ${text}`, isCommand ? 'command' : 'dim'),
        )
      : [
          ...line(forExample + 0.07, details.advice && `try: ${details.advice}`, 'dim'),
          ...line(
            isGpuFault(example.diagnosis) ? forExample : Need.rest,
            place && `on ${place}; log: ${shortPath(log)}`,
            'dim',
          ),
          ...line(forExample, shortCommand(cause), 'command'),
        ]),
  ];
}

/** The focus line has the highest priority, then the lines after it, then those before it. */
function quote({ lines, focus }: Excerpt, most: number, width: number, need: number): Line[] {
  const first = Math.min(focus, lines.length - 1);
  return lines.flatMap((text, position): Line[] => {
    const turn = position >= first ? position - first : lines.length - 1 - position;
    const own = (turn < QUOTED_LINES.usual ? need : Need.spare) + turn / 100;
    return turn < most ? [{ need: own, text: truncate(text, width), style: 'quote' }] : [];
  });
}

/** Relative to the working directory if the path is inside it, else unchanged. */
export function shortPath(path: string): string {
  const inside = relative('.', path);
  return inside === '' || inside.startsWith('..') ? path : inside;
}
