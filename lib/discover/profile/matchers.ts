// Applies a profile's matchers and exclusions to a test.
import type { ListedTest } from '../../model/listedTest.js';
import type { ExclusionRule, Matcher } from './schema.js';

export function matches(matcher: Matcher, { name, labels }: ListedTest): boolean {
  return (
    (matcher.names?.includes(name) ?? false) ||
    (matcher.contains?.some((part) => name.includes(part)) ?? false) ||
    (matcher.matches?.some((source) => new RegExp(source).test(name)) ?? false) ||
    (matcher.labels?.some((label) => labels.includes(label)) ?? false)
  );
}

/** Whether the rule excludes the whole test, and not only some of its cases. */
export function excludesTest(rule: ExclusionRule, test: ListedTest): boolean {
  const { cases, except } = rule;
  return cases === undefined && appliesToTest(rule, test) && !(except && appliesToTest(except, test));
}

/** The cases that one exclusion rule removes from one test. */
export interface CaseExclusion {
  cases: readonly string[];
  except?: readonly string[];
  reason: string;
  /** The rule or its `except` matches this test explicitly, and not just by naming no tests. */
  namesTests: boolean;
}

const ALL_CASES = ['*'];

export function findCaseExclusions(rules: readonly ExclusionRule[], test: ListedTest): CaseExclusion[] {
  return rules.flatMap((rule) => {
    if ((rule.cases ?? rule.except?.cases) === undefined || !appliesToTest(rule, test)) return [];
    const kept = rule.except && appliesToTest(rule.except, test) ? rule.except : undefined;
    if (kept && kept.cases === undefined) return [];
    const namesTests = matches(rule, test) || (kept !== undefined && matches(kept, test));
    return { cases: rule.cases ?? ALL_CASES, except: kept?.cases, reason: rule.reason, namesTests };
  });
}

/** Like `matches`, but an empty matcher applies to every test. */
export function appliesToTest(matcher: Matcher, test: ListedTest): boolean {
  const { names, contains, matches: sources, labels } = matcher;
  return (names ?? contains ?? sources ?? labels) === undefined || matches(matcher, test);
}
