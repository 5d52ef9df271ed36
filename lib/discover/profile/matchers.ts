import type { ListedTest } from '../../model/listedTest.js';
import type { Matcher } from './schema.js';

export function matches(matcher: Matcher, { name, labels }: ListedTest): boolean {
  return (
    (matcher.names?.includes(name) ?? false) ||
    (matcher.contains?.some((part) => name.includes(part)) ?? false) ||
    (matcher.matches?.some((source) => new RegExp(source).test(name)) ?? false) ||
    (matcher.labels?.some((label) => labels.includes(label)) ?? false)
  );
}
