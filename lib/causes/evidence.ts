// Filters out matches that name an error which did not happen, such as the expected value in an assertion.

const NOT_EVIDENCE = joinPatterns(
  [
    // A death test provokes its fault on purpose, in a process of its own.
    /(?<=(?:\[ {2}DEATH {3}\]|Death test: ).{0,2000})/,
    // The title of a section of Catch2.
    /(?<=^in the section .{0,500})/,
    // What the test expected.
    /(?<=\b[Ee]xpected(?: [Ee]rror| status| regex)?:? {1,9}(?:["']?\w{0,40}|contains regular expression ".{0,200}))/,
    /(?<=^ {0,9}expect\w{0,40}\s{1,20}Which is: \w{0,40})/,
    // A constant in the source of a comparison is what was expected too, unless success is on the other side.
    /(?<=(?<!uccess|UCCESS) [=!]= \(?\w{0,40})/,
    /(?=\w{1,80}\)? [=!]= (?!\w{1,40}(?:uccess|UCCESS)))/,
    /(?<=these values:\n(?:.{1,500}\n(?: {0,4}Which is: .{1,500}\n)?)? {0,2}\w{0,40})(?=\w{1,80}$(?<!uccess|UCCESS)(?!\s{1,20}Which is: \d{1,9}\s{1,20}\w{1,40}(?:uccess|UCCESS)))/,
  ],
  'my',
);

/** Joins patterns as alternatives. Named groups become plain groups, since a name must not repeat. */
export function joinPatterns(patterns: readonly RegExp[], flags: string): RegExp {
  return new RegExp(patterns.map(({ source }) => source.replace(/\(\?<\w+>/g, '(')).join('|'), flags);
}

function isEvidence({ input, index }: RegExpExecArray): boolean {
  NOT_EVIDENCE.lastIndex = index;
  return !NOT_EVIDENCE.test(input);
}

export function firstEvidence(pattern: RegExp, text: string): RegExpExecArray | undefined {
  const first = pattern.exec(text);
  if (!first || isEvidence(first)) return first ?? undefined;
  for (const match of matchesFrom(pattern, text, first.index + 1)) if (isEvidence(match)) return match;
  return undefined;
}

export function lastEvidence(pattern: RegExp, text: string): RegExpExecArray | undefined {
  if (!firstEvidence(pattern, text)) return undefined;
  // Search a growing window at the end, since a huge log may hold millions of matches.
  for (let reach = 1024; ; reach *= 8) {
    const last = [...matchesFrom(pattern, text, Math.max(0, text.length - reach))].findLast(isEvidence);
    if (last || reach >= text.length) return last;
  }
}

function matchesFrom(pattern: RegExp, text: string, start: number): Iterable<RegExpExecArray> {
  const all = new RegExp(pattern, `${pattern.flags}g`);
  all.lastIndex = start;
  return text.matchAll(all);
}
