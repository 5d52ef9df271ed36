// Writes the folder that ctest runs a batch from: the recorded calls for its tests, and nothing of the payload's code.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/inputs.js';
import { TEST_FILE } from '../discover/payloads.js';
import { type Definition, type ListedTest, type Property, propertyValues } from '../model/listedTest.js';
import { type Bytes, escapeListItem, formatCall, isText, toBytes } from './cmake.js';
import { type PropertyValues, encodeProperties, formatDefinition } from './entries.js';
import type { LoadedTarget } from './listing.js';
import { CUSTOM_FILES, SPEC_VARIABLE, type RawVariables } from './recording.js';

/** A test, and how this batch runs it. */
export interface EntryOptions {
  test: ListedTest;
  timeoutSeconds: number;
  /** Variables for this test alone. They override the payload's, and an undefined value unsets the variable. */
  variables?: Environment;
  /** Replaces the payload's command. */
  command?: readonly string[];
  workingDirectory?: string;
  /** In a parallel batch, ctest starts the costliest tests first. */
  cost?: number;
  /** In a parallel batch, nothing runs beside it. */
  alone?: boolean;
  /** `timeoutSeconds` also replaces the limit of `TIMEOUT_AFTER_MATCH`. */
  strictTimeout?: boolean;
  /**
   * Puts a gate before the test: an entry of our own that blocks until we release it. ctest reports a start only after
   * the fact, so this is the only way to inspect files just before the test runs.
   */
  gated?: boolean;
}

export interface BatchEntry {
  /**
   * A generated name, since ctest sets properties by name and echoes names unescaped. It is unique, and random so that
   * no payload text can imitate it. It is also the value of the variable that marks the entry's processes.
   */
  name: string;
  test: ListedTest;
  /** Set if the entry is the test's gate, which exits once this file exists. */
  gateFile?: string;
}

/** In dashboard mode ctest 4 sets these even when told to be interactive, and a test may act on them. */
const DASHBOARD_VARIABLES = ['DART_TEST_FROM_DART', 'DASHBOARD_TEST_FROM_CTEST'];
/** Properties that are not replayed. DEPENDS is rewritten with entry names; the others only slow the load. */
const NOT_REPLAYED = new Set(['DEPENDS', 'LABELS', '_BACKTRACE_TRIPLES']);
const WAIT_FOR_FILE = ['/bin/sh', '-c', 'until [ -e "$0" ]; do sleep 0.01; done'];

export class BatchFiles {
  /** In ctest's order, whose numbers count from 1. */
  readonly entries: BatchEntry[] = [];
  private readonly suffix = `-${randomBytes(5).toString('hex')}`;
  /** Maps test names to entry names. Where tests share a name, DEPENDS means the first. */
  private readonly entryNames = new Map<string, string>();

  constructor(
    readonly folder: string,
    private readonly target: LoadedTarget,
    tests: readonly EntryOptions[],
    private readonly markVariable: string,
  ) {
    const planned = tests
      .toSorted((a, b) => a.test.index - b.test.index)
      .map((options) => {
        const gate = options.gated ? this.add(options.test, true) : undefined;
        return { options, gate, entry: this.add(options.test, false) };
      });
    const { customVariables, variables, hooks, digests, resourceSpecFile } = target.effects;
    this.write(TEST_FILE, [
      ...[...digests].flatMap(([file, digest]) => formatDigestCheck(toBytes(file), digest)),
      ...formatVariables(customVariables),
      ...formatVariables(variables),
      resourceSpecFile === undefined ? '' : formatCall('set', [SPEC_VARIABLE, resourceSpecFile]),
      ...planned.map(
        ({ options, gate, entry }) =>
          (gate ? this.formatGate(gate) : '') + this.formatTest(entry, options, gate),
      ),
    ]);
    if (hooks.size > 0)
      this.write(CUSTOM_FILES[0], [...formatVariables(customVariables), ...this.formatHooks()]);
  }

  /** Replaces the generated entry names in ctest's messages with the tests' real names. */
  restoreNames(text: string): string {
    return text.replace(
      new RegExp(`(\\d+)${this.suffix}`, 'g'),
      (name, number) => this.entries[Number(number) - 1]?.test.name ?? name,
    );
  }

  private add(test: ListedTest, isGate: boolean): BatchEntry {
    const name = `${this.entries.length + 1}${this.suffix}`;
    if (!isGate && !this.entryNames.has(test.name)) this.entryNames.set(test.name, name);
    const entry = { name, test, gateFile: isGate ? join(this.folder, name) : undefined };
    this.entries.push(entry);
    return entry;
  }

  private formatTest({ name, test }: BatchEntry, options: EntryOptions, gate?: BatchEntry): Bytes {
    const { command, workingDirectory, variables = {}, timeoutSeconds, strictTimeout, cost, alone } = options;
    const unwanted = DASHBOARD_VARIABLES.filter(
      (key) =>
        (test.loadVariables?.[key] ?? this.target.env[key]) === undefined &&
        !test.environment.some((own) => own.startsWith(`${key}=`)),
    );
    const timeout = timeoutSeconds.toFixed(3);
    const ours = this.properties(name, {
      DEPENDS: [...this.dependencyNames(test), ...(gate ? [gate.name] : [])],
      // ctest's own --timeout loses to a TIMEOUT property, even to one of 0.
      TIMEOUT: timeout,
      TIMEOUT_AFTER_MATCH:
        strictTimeout && test.afterMatch
          ? `${timeout};${escapeListItem(test.afterMatch.pattern)}`
          : undefined,
      COST: cost?.toFixed(3),
      RUN_SERIAL: alone || undefined,
      ENVIRONMENT_MODIFICATION: [
        ...Object.entries(variables).map(([key, value]) =>
          value === undefined ? `${key}=unset:` : `${key}=set:${value}`,
        ),
        ...unwanted.map((key) => `${key}=unset:`),
      ],
    });
    const own = test.definition.properties.filter(([key]) => !NOT_REPLAYED.has(key));
    return formatDefinition(name, {
      words: command ? replaceWords(test, command) : test.definition.words,
      properties: [
        ['WORKING_DIRECTORY', toBytes(test.workingDirectory)],
        ...(reportsSkipsAsFailures(test) ? withSkipsAsFailures(own) : own),
        ...(workingDirectory === undefined
          ? []
          : [['WORKING_DIRECTORY', toBytes(workingDirectory)] as Property]),
        ...ours,
      ],
    });
  }

  /** A gate has the same dependencies and fixtures as its test. */
  private formatGate({ name, test, gateFile = '' }: BatchEntry): Bytes {
    const fixtures = test.definition.properties.filter(([key]) => /^FIXTURES_(REQUIRED|CLEANUP)$/.test(key));
    return formatDefinition(name, {
      words: [...WAIT_FOR_FILE, toBytes(gateFile)],
      properties: [...fixtures, ...this.properties(name, { DEPENDS: this.dependencyNames(test) })],
    });
  }

  /** The marker variable comes last, since `OutputParser` takes its echo as the end of the entry's header. */
  private properties(name: string, values: PropertyValues): Property[] {
    return [...encodeProperties(values), ['ENVIRONMENT_MODIFICATION', `${this.markVariable}=set:${name}`]];
  }

  private dependencyNames({ depends }: ListedTest): string[] {
    return depends.flatMap((name) => this.entryNames.get(name) ?? []);
  }

  /** Hooks expect to start in the payload. ctest splits them at spaces, and obeys quotes and backslashes. */
  private formatHooks(): Bytes[] {
    const inPayload = toBytes(`env -C "${this.target.payload.replaceAll('"', '\\"')}" `);
    return [...this.target.effects.hooks].flatMap(([hook, commands]) => [
      formatCall('set', [hook, commands]),
      formatCall('list', ['FILTER', hook, 'EXCLUDE', 'REGEX', '^$']),
      formatCall('list', ['TRANSFORM', hook, 'PREPEND', inPayload]),
    ]);
  }

  private write(file: string, calls: readonly Bytes[]): void {
    writeFileSync(join(this.folder, file), calls.join(''), 'latin1');
  }
}

/** ctest runs this check after the pre-test hook. If the hook has rewritten the file, the recorded tests are stale. */
function formatDigestCheck(file: Bytes, digest: string): Bytes[] {
  return [
    formatCall('file', ['SHA256', file, 'digest']),
    `if(NOT digest STREQUAL ${digest})\n`,
    formatCall('message', ['FATAL_ERROR', `A hook has changed ${file} since it was loaded. Run again.`]),
    'endif()\n',
  ];
}

function formatVariables(variables: RawVariables): Bytes[] {
  return [...variables].map(([name, value]) =>
    value === undefined ? formatCall('unset', [`ENV{${name}}`]) : formatCall('set', [`ENV{${name}}`, value]),
  );
}

/** The JSON listing garbles arguments that are not UTF-8. Where `command` reuses one, restore its recorded bytes. */
function replaceWords({ command: listed = [], definition }: ListedTest, command: readonly string[]): Bytes[] {
  const garbled = new Map(definition.words.flatMap((word, at) => (isText(word) ? [] : [[listed[at], word]])));
  return command.map((word) => garbled.get(word) ?? toBytes(word));
}

/**
 * Whether the test's skip patterns are given to ctest as its first fail patterns. ctest reports no exit code for a test
 * that it skips by a pattern, but does for one that it fails, and the matching is the same. False where a failure has
 * other effects than a skip, or where ctest's result line would not show the pattern as it is listed.
 */
export function reportsSkipsAsFailures(test: ListedTest): boolean {
  const { skipPatterns, willFail, fixturesSetup, definition } = test;
  if (skipPatterns.length === 0 || willFail || fixturesSetup.length > 0) return false;
  return (
    propertyValues(definition, 'SKIP_REGULAR_EXPRESSION').every(isText) &&
    !skipPatterns.some((pattern) => pattern.endsWith('\n'))
  );
}

function withSkipsAsFailures(properties: Definition['properties']): Property[] {
  const isSkip = ([name]: Property): boolean => name === 'SKIP_REGULAR_EXPRESSION';
  return [
    ...properties.filter(isSkip).map(([, value]): Property => ['FAIL_REGULAR_EXPRESSION', value]),
    ...properties.filter((property) => !isSkip(property)),
  ];
}
