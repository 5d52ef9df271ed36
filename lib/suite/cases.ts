// Narrows the selected tests to some of their cases: by --case, by ignore lists and by the profile's exclusions.
import { memoize, unique } from '../base/collections.js';
import { SetupError, UsageError } from '../base/errors.js';
import type { Log } from '../base/inputs.js';
import { type IgnoreLine, findIgnored, formatIgnoreLine } from '../discover/ignoreList.js';
import { type CaseExclusion, findCaseExclusions } from '../discover/profile/matchers.js';
import { isNamedAfterItsCase, looksLikeCase } from '../frameworks/caseNames.js';
import type { Program } from '../frameworks/program.js';
import { CasePatterns } from '../model/casePatterns.js';
import { onlyPosition } from '../model/cases.js';
import type { Exclusion } from '../model/exclusion.js';
import { type Test, isFixture } from '../model/tests.js';
import type { Filters } from '../plan/select.js';
import { listQuoted, listSome } from '../text/phrases.js';
import type { LoadedComponent } from './suite.js';

const NOT_ASKED_FOR: Exclusion = { kind: 'filter', flag: '--case' };
const UNNAMED_CASE: Exclusion = { kind: 'unnamed-case' };

/**
 * Fills the components' `narrowed` and `matchedCases`, and leaves out the tests that have no case left. `lines` are
 * the ignore-list lines that match no test. Returns the lines that match no case either.
 */
export async function narrowToCases(
  components: readonly LoadedComponent[],
  filters: Filters,
  lines: readonly IgnoreLine[],
  log: Log,
): Promise<IgnoreLine[]> {
  const selector = new CaseSelector(filters, lines, log);
  for (const component of components) await selector.narrow(component);
  // A line that matched a case in one test may also be meant for the tests whose cases cannot be listed.
  if (selector.usedLines.size > 0 && selector.unlistable.length > 0)
    log.warn(
      `the ignore lists leave out no case of ${listSome(selector.unlistable)}, whose cases cannot be chosen by name`,
    );
  const positioned = components.flatMap(({ narrowed }) =>
    [...narrowed].filter(([, { kind }]) => kind === 'slice'),
  );
  if (positioned.length > 1) {
    const names = listSome(positioned.map(([{ name }]) => name));
    throw new UsageError(
      `--case-position is a place in one test, but these are selected: ${names}. Add --test.`,
    );
  }
  return lines.filter((line) => !selector.usedLines.has(line));
}

/** The patterns of `--case` that match a case of some test. */
export function matchedPatterns(components: readonly LoadedComponent[]): string[] {
  return unique(
    components.flatMap(({ matchedCases }) => [...matchedCases.values()].flatMap((set) => [...set])),
  );
}

/** The error for when `what` selects cases of a test whose program cannot be told which cases to run. */
export function cannotSelectCases(
  what: string,
  test: Test,
  { framework }: Program,
  remedy: string,
): UsageError {
  const why =
    framework === undefined
      ? 'its framework is unknown (a profile’s "framework" can name it)'
      : `its command passes no arguments on to ${framework}`;
  return new UsageError(`${what} cannot be applied to ${test.name} of ${test.component}: ${why}. ${remedy}`);
}

class CaseSelector {
  readonly usedLines = new Set<IgnoreLine>();
  /** The names of the tests whose cases cannot be selected by name. */
  readonly unlistable: string[] = [];
  private readonly wanted?: CasePatterns;
  private readonly compilePatterns = memoize((sources: readonly string[]) => new CasePatterns(sources));
  /** For each framework, whether some line could name a case of it. */
  private readonly mayBeIgnored = new Map<string | undefined, boolean>();
  private readonly usedProfilePatterns = new Set<string>();

  constructor(
    private readonly filters: Filters,
    private readonly lines: readonly IgnoreLine[],
    private readonly log: Log,
  ) {
    this.wanted = filters.cases?.length ? new CasePatterns(filters.cases) : undefined;
  }

  async narrow(component: LoadedComponent): Promise<void> {
    const applied = new Set<readonly string[]>();
    this.usedProfilePatterns.clear();
    // One after the other: a program may open the GPU even to list its cases.
    for (const test of component.selected) {
      const rules = findCaseExclusions(component.rules.exclude ?? [], test);
      if (!this.wanted && this.lines.length === 0 && rules.length === 0) continue;
      for (const { cases } of rules) applied.add(cases);
      const exclusion = await this.narrowTest(test, rules, component);
      if (exclusion) component.leftOut.set(test, exclusion);
    }
    component.selected = component.selected.filter((test) => !component.leftOut.has(test));
    const unmatched = unique([...applied].flat()).filter(
      (source) => source !== '*' && !this.usedProfilePatterns.has(source),
    );
    // With --case, some tests are never listed, so a pattern may only seem to match nothing.
    if (unmatched.length > 0 && !this.wanted) {
      const patterns = listQuoted(unmatched);
      this.log.warn(
        { component: component.name },
        `${component.name}: no case of the selected tests matches ${patterns} of the profile ${component.profile?.file ?? ''}`,
      );
    }
  }

  /** Returns why the test is left out, if it is. */
  private async narrowTest(
    test: Test,
    rules: readonly CaseExclusion[],
    component: LoadedComponent,
  ): Promise<Exclusion | undefined> {
    // A fixture runs whole, for the tests that require it.
    if (isFixture(test) || test.disabled) return this.wanted && NOT_ASKED_FOR;
    const program = component.getProgram(test);
    // With --case-position, a program behind a driver need not be found and listed, which would take further starts.
    if (!program.takesNames || (program.hasDriver && this.filters.casePosition !== undefined))
      return this.narrowWithoutListing(test, rules, component);

    const isOneCase = isNamedAfterItsCase(program, test);
    if (!this.wanted && rules.length === 0 && (isOneCase || !this.mayIgnoreCases(program))) return undefined;
    const all = isOneCase ? [test.name] : await this.list(test, component);
    if (!all) return undefined;

    const { origins, used } = findIgnored(this.lines, all);
    for (const line of used) this.usedLines.add(line);
    let exclusion: Exclusion | undefined;
    const matchedHere = new Set<string>();
    if (this.wanted) component.matchedCases.set(test, matchedHere);
    const names = all.filter((name) => {
      const matched = this.wanted?.matching(name);
      for (const source of matched ?? []) matchedHere.add(source);
      const against = this.findExclusion(name, rules, origins.get(name));
      if (matched?.length === 0) return false;
      exclusion ??= against;
      if (!against) for (const source of matched ?? []) component.keptPatterns.add(source);
      return !against;
    });
    if (names.length === 0)
      return exclusion ? { kind: 'no-case-left', first: exclusion } : this.wanted && NOT_ASKED_FOR;
    if (names.length === all.length) return undefined;
    component.narrowed.set(test, { kind: 'names', names });
    component.leftOutCases.set(test, () => {
      const kept = new Set(names);
      return all
        .filter((name) => !kept.has(name))
        .map((name) => ({
          name,
          exclusion: this.findExclusion(name, rules, origins.get(name)) ?? UNNAMED_CASE,
        }));
    });
    return undefined;
  }

  private narrowWithoutListing(
    test: Test,
    rules: readonly CaseExclusion[],
    component: LoadedComponent,
  ): Exclusion | undefined {
    const program = component.getProgram(test);
    const { cases: [source] = [], casePosition, names } = this.filters;
    if (source !== undefined && casePosition !== undefined && program.takesSlices) {
      component.matchedCases.set(test, new Set([source]));
      component.keptPatterns.add(source);
      component.narrowed.set(test, onlyPosition(casePosition));
      return undefined;
    }
    // A test of unknown framework may have no cases at all, so a filter is refused only if it names that test.
    const hasCases = program.framework !== undefined;
    if (source !== undefined) {
      if (!hasCases && !names.has(test.name)) return { kind: 'cases-unknown' };
      const byPosition = program.takesSlices
        ? 'Add --case-position, as the command in a failure’s report does, or leave'
        : 'Leave';
      throw cannotSelectCases(`--case "${source}"`, test, program, `${byPosition} the test out with -E.`);
    }
    if (hasCases && !isNamedAfterItsCase(program, test)) this.unlistable.push(test.name);
    const rule = rules.find(({ namesTests }) => hasCases || namesTests);
    if (!rule) return undefined;
    const what = `the exclusion of "${listSome(rule.cases, 3)}" in ${component.profile?.file ?? 'the profile'}`;
    throw cannotSelectCases(what, test, program, 'Exclude the whole test, or let the rule name other tests.');
  }

  private mayIgnoreCases(program: Program): boolean {
    const could =
      this.mayBeIgnored.get(program.framework) ??
      this.lines.some(
        (line) => line.pattern !== undefined || (looksLikeCase(program, formatIgnoreLine(line)) ?? true),
      );
    this.mayBeIgnored.set(program.framework, could);
    return could;
  }

  /** Undefined if the listing fails. That test will probably fail too, but must not keep the others from running. */
  private async list(test: Test, component: LoadedComponent): Promise<readonly string[] | undefined> {
    try {
      return await component.getAllCases(test);
    } catch (error) {
      if (this.wanted || !(error instanceof SetupError)) throw error;
      this.log.warn(
        { component: component.name },
        `${component.name}: no case of ${test.name} can be left out, so it runs whole: ${error.message}`,
      );
      return undefined;
    }
  }

  private findExclusion(
    name: string,
    rules: readonly CaseExclusion[],
    origin: string | undefined,
  ): Exclusion | undefined {
    let exclusion: Exclusion | undefined;
    for (const { cases, except, reason } of rules) {
      const matched = this.compilePatterns(cases).matching(name);
      for (const source of matched) this.usedProfilePatterns.add(source);
      if (matched.length > 0 && !(except && this.compilePatterns(except).matching(name).length > 0))
        exclusion ??= { kind: 'profile', reason };
    }
    return exclusion ?? (origin === undefined ? undefined : { kind: 'ignored', origin });
  }
}
