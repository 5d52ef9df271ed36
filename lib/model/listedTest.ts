// What ctest's listing says about one test.

export interface ListedTest {
  /** ctest's number. It differs between builds, so it never leaves this process. */
  index: number;
  name: string;
  /** Undefined when ctest cannot find the program. */
  command?: readonly string[];
  workingDirectory: string;
  /** The payload gave it as a relative path, which ctest would resolve against our scratch folder. */
  relativeDirectory: boolean;
  labels: readonly string[];
  /** Includes the edges that ctest derives from fixtures. */
  depends: readonly string[];
  fixturesRequired: readonly string[];
  fixturesSetup: readonly string[];
  fixturesCleanup: readonly string[];
  resourceLocks: readonly string[];
  /** ctest looks for a relative one in the working directory. */
  requiredFiles: readonly string[];
  /** The `ENVIRONMENT` and `ENVIRONMENT_MODIFICATION` entries. */
  environment: readonly string[];
  environmentModifications: readonly string[];
  passPatterns: readonly string[];
  /** How many GPU slots its resource groups ask for. */
  gpuSlots: number;
  generatesResourceSpec: boolean;
  timeout?: number;
  /** `TIMEOUT_AFTER_MATCH`: once the output matches, ctest starts the clock again with this limit. */
  afterMatch?: { seconds: number; pattern: string };
  disabled: boolean;
  willFail: boolean;
  runSerial: boolean;
  /** The other properties that decide its result, as JSON. Only ctest acts on them. */
  otherRules?: string;
  /** All its properties as the listing gives them, for a derived entry. */
  properties?: readonly { name: string; value: unknown }[];
}

export function propertyOf({ properties }: ListedTest, name: string): unknown {
  return properties?.find((property) => property.name === name)?.value;
}

export function hasProperty(test: ListedTest, name: string): boolean {
  return propertyOf(test, name) !== undefined;
}

export function patternsOf(
  test: ListedTest,
  name: 'FAIL_REGULAR_EXPRESSION' | 'SKIP_REGULAR_EXPRESSION',
): readonly string[] {
  return (propertyOf(test, name) as string[] | undefined) ?? [];
}
