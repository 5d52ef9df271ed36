// What the load of a payload says about one test.
import type { Environment } from '../base/inputs.js';

export type Property = [name: string, value: string];

/** A test as its payload defined it, for a batch to replay. The strings are latin1: one character for each byte. */
export interface Definition {
  /** The command, before ctest has looked for its program. */
  words: readonly string[];
  /** In the order in which they were set. */
  properties: readonly Property[];
}

export interface ListedTest {
  /** Its position in ctest's listing. That differs between builds, so it is never stored. */
  index: number;
  name: string;
  /** Undefined when ctest cannot find the program. */
  command?: readonly string[];
  workingDirectory: string;
  labels: readonly string[];
  /** Without the edges that ctest derives from fixtures. */
  depends: readonly string[];
  fixturesRequired: readonly string[];
  fixturesSetup: readonly string[];
  fixturesCleanup: readonly string[];
  resourceLocks: readonly string[];
  /** ctest resolves a relative path against the working directory. */
  requiredFiles: readonly string[];
  /** The `ENVIRONMENT` and `ENVIRONMENT_MODIFICATION` entries. */
  environment: readonly string[];
  environmentModifications: readonly string[];
  /** Environment variables that the payload's load changed, which the test inherits. An undefined value means unset. */
  loadVariables?: Environment;
  passPatterns: readonly string[];
  failPatterns: readonly string[];
  skipPatterns: readonly string[];
  skipCode?: number;
  /** How many GPU slots its resource groups ask for. */
  gpuSlots: number;
  generatesResourceSpec: boolean;
  timeout?: number;
  /** `TIMEOUT_AFTER_MATCH`: once the output matches, ctest starts the clock again with this limit. */
  afterMatch?: { seconds: number; pattern: string };
  disabled: boolean;
  willFail: boolean;
  runSerial: boolean;
  /** `RESOURCE_GROUPS` and `PROCESSORS`, as JSON. Only ctest acts on them. */
  resources?: string;
  definition: Definition;
}

/** Each value that the payload gave the property. */
export function propertyValues({ properties }: Definition, name: string): string[] {
  return properties.filter(([key]) => key === name).map(([, value]) => value);
}
