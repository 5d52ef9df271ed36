// Warnings and errors for the lines of an ignore list that match no test and no case.
import type { Log } from '../base/inputs.js';
import { type IgnoreLine, formatIgnoreLine } from '../discover/ignoreList.js';
import { isNamedAfterItsCase, looksLikeCase } from '../frameworks/caseNames.js';
import { isFixture } from '../model/tests.js';
import { count, listSome } from '../text/phrases.js';
import { cannotSelectCases } from './cases.js';
import type { LoadedComponent } from './suite.js';

const MOST_WARNINGS = 20;

/** Refuses a line that looks like a case of a test whose cases cannot be listed: it would silently have no effect. */
export function refuseUnappliedLines(
  lines: readonly IgnoreLine[],
  components: readonly LoadedComponent[],
): void {
  if (lines.length === 0) return;
  // Some payloads name their tests like rocprim.scan. A line with such a prefix is a removed test, not a case.
  const upToFirstDot = (name: string): string => name.slice(0, name.indexOf('.') + 1);
  const stems = new Set(
    components.flatMap(({ tests }) => tests.map(({ name }) => upToFirstDot(name))).filter(Boolean),
  );
  const candidates = lines
    .map((line) => {
      const text = formatIgnoreLine(line);
      // A regex is turned into a name that it might match.
      return { line, text: line.pattern ? text.replace(/\.[*+]/g, 'x').replace(/[\\^$]/g, '') : text };
    })
    .filter(({ text }) => !stems.has(upToFirstDot(text)));
  const tried = new Set<string | undefined>();
  for (const { selected, getProgram, narrowed } of components) {
    for (const test of selected) {
      if (isFixture(test) || test.disabled || narrowed.has(test)) continue;
      const program = getProgram(test);
      if (program.takesNames || tried.has(program.framework) || isNamedAfterItsCase(program, test)) continue;
      tried.add(program.framework);
      const line = candidates.find(({ text }) => looksLikeCase(program, text))?.line;
      if (line)
        throw cannotSelectCases(
          `${line.origin}: "${formatIgnoreLine(line)}" looks like a case, and`,
          test,
          program,
          'Remove the line, or list the case in --known-failures.',
        );
    }
  }
}

/** For a run whose architecture is unknown. */
export function warnAboutArchSections(lines: readonly IgnoreLine[], log: Log): void {
  const origins = lines.filter(({ archs }) => archs).map(({ origin }) => origin);
  if (origins.length > 0)
    log.warn(
      `no GPU architecture is known, so lines under a [gfx…] heading leave nothing out: ${listSome(origins, 3)}; --gpu-arch names one`,
    );
}

export function warnAboutUnmatchedLines(
  lines: readonly IgnoreLine[],
  components: readonly LoadedComponent[],
  log: Log,
): void {
  for (const line of lines.slice(0, MOST_WARNINGS)) {
    const text = formatIgnoreLine(line);
    const isSubstring =
      !line.pattern && components.some(({ tests }) => tests.some(({ name }) => name.includes(text)));
    const hint = isSubstring
      ? '; --exclude-from takes exact names, and --exclude-regex-from parts of names'
      : '';
    log.warn(`${line.origin}: "${text}" matches no test, and no case of the selected tests${hint}`);
  }
  const rest = lines.slice(MOST_WARNINGS).map(({ origin }) => origin);
  if (rest.length > 0)
    log.warn(`nothing matches ${count(rest.length, 'more line')} either: ${listSome(rest)}`);
}
