// What the load of a payload says about one test.
import type { Environment } from '../base/inputs.js';

export type Property = [name: string, value: string];

/** A test as its payload defined it, which is what a batch repeats. The strings have one character for each byte. */
export interface Definition {
  /** The command, before ctest has looked for its program. */
  words: readonly string[];
  /** In the order in which they were set. */
  properties: readonly Property[];
}

export interface ListedTest {
  /** Its place in the listing. It differs between builds, so it never leaves this process. */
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
  /** ctest looks for a relative one in the working directory. */
  requiredFiles: readonly string[];
  /** The `ENVIRONMENT` and `ENVIRONMENT_MODIFICATION` entries. */
  environment: readonly string[];
  environmentModifications: readonly string[];
  /** What the payload's load set, if anything. The test inherits it. Undefined means unset. */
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
