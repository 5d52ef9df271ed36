// The entries that a batch runs in the place of the payload's: to select cases, or to learn an exit code.
import { groupBy } from '../base/collections.js';
import { type ListedTest, patternsOf } from '../model/listedTest.js';
import { formatDerivedEntry } from './entries.js';
import type { CtestEvent } from './outputParser.js';

type TestEvent = Exclude<CtestEvent, { kind: 'renumbered' }>;

export class DerivedEntries {
  /** For the entry file. */
  readonly text: string;
  private readonly entries = new Map<ListedTest, ListedTest>();
  private readonly originals = new Map<ListedTest, ListedTest>();

  constructor(tests: readonly { test: ListedTest; command?: readonly string[] }[], lastIndex: number) {
    const byName = groupBy(tests, ({ test }) => test.name);
    for (const { test, command } of tests) {
      const revealed = byName.get(test.name)?.length === 1 ? withSkipsAsFailures(test) : undefined;
      if ((!command && !revealed) || !test.command || test.disabled) continue;
      const entry = {
        ...(revealed ?? test),
        command: command ?? test.command,
        index: lastIndex + this.size + 1,
      };
      this.entries.set(test, entry);
      this.originals.set(entry, test);
    }
    this.text = [...this.entries.values()]
      .map((entry) => formatDerivedEntry(entry, entry.command ?? []))
      .join('');
  }

  get size(): number {
    return this.entries.size;
  }

  entryOf(test: ListedTest): ListedTest {
    return this.entries.get(test) ?? test;
  }

  /** The event as the original would have given it. */
  translate(event: TestEvent): TestEvent {
    const test = this.originals.get(event.test);
    if (!test) return event;
    if (event.kind !== 'result' || event.status !== 'failed') return { ...event, test };
    const skipped = patternsOf(test, 'SKIP_REGULAR_EXPRESSION').some(
      (pattern) => event.detail === `Error regular expression found in output. Regex=[${pattern}]`,
    );
    return skipped ? { ...event, test, status: 'skipped', detail: undefined } : { ...event, test };
  }
}

/**
 * ctest tells no exit code for a test that it skips by a pattern. As the first of the fail patterns, the skip patterns
 * are matched just the same, and the code is told. Undefined where a failure would not do in the place of a skip.
 */
function withSkipsAsFailures(test: ListedTest): ListedTest | undefined {
  const skips = patternsOf(test, 'SKIP_REGULAR_EXPRESSION');
  if (skips.length === 0 || test.willFail || test.fixturesSetup.length > 0 || test.name === 'PROPERTIES')
    return undefined;
  // The listing garbles what is not UTF-8, and ctest's result line would not show such a pattern as it is.
  const isGarbled = [test.name, ...(test.command ?? []), ...test.environment, ...skips].some((text) =>
    text.includes('\ufffd'),
  );
  if (isGarbled || skips.some((pattern) => pattern.endsWith('\n'))) return undefined;
  const others = test.properties?.filter(({ name }) => !/^(SKIP|FAIL)_REGULAR_EXPRESSION$/.test(name)) ?? [];
  const value = [...skips, ...patternsOf(test, 'FAIL_REGULAR_EXPRESSION')];
  return { ...test, properties: [...others, { name: 'FAIL_REGULAR_EXPRESSION', value }] };
}
