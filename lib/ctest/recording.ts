// What a payload does while it loads, byte for byte, so that batches can repeat it without loading it again.
//
// ctest's JSON listing is not enough for that. It drops the command of a program that a fixture has yet to build,
// garbles what is not UTF-8, mixes declared DEPENDS with derived ones, and leaves out an invalid property and, in
// 3.27 to 3.31, some valid ones. Nor does it show variables or hooks.
import { hash, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addToGroup, chunks, unique } from '../base/collections.js';
import { isFile } from '../base/files.js';
import { packageRoot } from '../base/package.js';
import { TEST_FILE } from '../discover/payloads.js';
import type { Definition, Property } from '../model/listedTest.js';
import { type Bytes, formatCall, splitList, toBytes } from './cmake.js';

/** Environment variables as `Bytes`. An undefined value means unset. */
export type RawVariables = ReadonlyMap<Bytes, Bytes | undefined>;

/** What a load does besides defining tests. */
export interface LoadEffects {
  /** The environment variables that CTestCustom.cmake changed. */
  customVariables: RawVariables;
  /** The environment variables that the test files changed after that. */
  variables: RawVariables;
  /** The CMake lists of commands that ctest runs before and after the tests, keyed by their variable's name. */
  hooks: ReadonlyMap<string, Bytes>;
  resourceSpecFile?: Bytes;
  /** Each test file's SHA-256, to detect a hook that rewrites it. Empty without hooks, or if the load ran them. */
  digests: ReadonlyMap<string, string>;
}

export interface Recording {
  /** In the order of `add_test`, without the tests that `CTEST_CUSTOM_TESTS_IGNORE` names. */
  definitions: (Definition & { name: Bytes })[];
  effects: LoadEffects;
}

export interface RecorderOptions {
  /** CMake code that defines further tests, after the payload's. */
  added?: string;
  /** Runs the hooks around the load too, as plain ctest does: the pre-test hook may create test files. */
  withHooks?: boolean;
  /** The test files that the load is sure to read. */
  testFiles?: readonly string[];
}

/** ctest reads the first of these that exists. */
export const CUSTOM_FILES = ['CTestCustom.cmake', 'CTestCustom.ctest'] as const;
export const SPEC_VARIABLE = 'CTEST_RESOURCE_SPEC_FILE';
const HOOKS = ['CTEST_CUSTOM_PRE_TEST', 'CTEST_CUSTOM_POST_TEST'];
const IGNORE_VARIABLE = 'CTEST_CUSTOM_TESTS_IGNORE';

/** The points in a load at which the environment is dumped. */
type LoadPhase = 'start' | 'custom' | 'end';

/** Sets up and reads the scratch folder that ctest starts in for a load. In the payload, ctest would write Testing/. */
export class LoadRecorder {
  /** The mark that separates the recorded arguments. It is random, so that no payload text can hold it. */
  private readonly mark = `_${randomBytes(6).toString('hex')}`;

  constructor(
    readonly folder: string,
    private readonly payload: string,
    private readonly options: RecorderOptions,
  ) {
    const { added = '', withHooks } = options;
    const write = (name: string, calls: string[]): void => {
      const recorder = join(packageRoot, 'lib/ctest/recorder.cmake');
      const head = [formatCall('set', ['_rocm_ctest_mark', this.mark]), formatCall('include', [recorder])];
      writeFileSync(join(folder, name), [...head, ...calls].join(''));
    };
    const writeEnvironment = (phase: LoadPhase): string =>
      formatCall('_rocm_ctest_write_environment', [join(folder, `environment-${phase}`)]);
    const postHooks = join(folder, 'post-hooks');
    const custom = CUSTOM_FILES.map((name) => join(payload, name)).find(isFile);
    write(CUSTOM_FILES[0], [
      ...(custom === undefined ? [] : [writeEnvironment('start'), formatCall('include', [custom])]),
      withHooks ? formatCall('_rocm_ctest_begin_hooks', [payload, postHooks]) : '',
      writeEnvironment('custom'),
      formatCall('_rocm_ctest_write_calls', [join(folder, 'custom-calls'), ...HOOKS, IGNORE_VARIABLE]),
      // Some versions run the hooks around a listing too.
      ...HOOKS.map((hook) => formatCall('unset', [hook])),
    ]);
    write(TEST_FILE, [
      formatCall('_rocm_ctest_record', ['add_test']),
      formatCall('_rocm_ctest_record', ['set_tests_properties']),
      // Unlike include(), subdirs() keeps the tests' working directories and relative commands.
      formatCall('subdirs', [payload]),
      added,
      formatCall('_rocm_ctest_write_calls', [join(folder, 'calls'), SPEC_VARIABLE]),
      writeEnvironment('end'),
      withHooks ? formatCall('_rocm_ctest_end_hooks', [payload, postHooks]) : '',
      formatCall('unset', [SPEC_VARIABLE]),
    ]);
  }

  /** Call it once ctest has ended. */
  read(): Recording {
    const definitions: Recording['definitions'] = [];
    const byName = new Map<Bytes, Property[][]>();
    const settings = new Map<string, Bytes>();
    for (const call of [...this.readCalls('custom-calls'), ...this.readCalls('calls')]) {
      const [command, ...args] = call.split(this.mark);
      const [name = '', ...words] = args;
      if (command === 'set' && words[0]) settings.set(name, words[0]);
      else if (command === 'add_test') {
        const properties: Property[] = [];
        definitions.push({ name, words, properties });
        addToGroup(byName, name, properties);
      } else if (command === 'set_tests_properties') {
        const at = args.indexOf('PROPERTIES');
        const pairs = chunks(args.slice(at + 1), 2).filter((pair): pair is Property => pair.length === 2);
        for (const properties of args.slice(0, at).flatMap((test) => byName.get(test) ?? []))
          for (const pair of pairs) properties.push(this.withAbsoluteDirectory(pair));
      }
    }
    const ignored = new Set(splitList(settings.get(IGNORE_VARIABLE) ?? ''));
    const hasCustomFile = isFile(join(this.folder, 'environment-start'));
    const spec = settings.get(SPEC_VARIABLE);
    const hooks = new Map([...settings].filter(([name]) => HOOKS.includes(name)));
    const { withHooks, testFiles = [] } = this.options;
    const watched = hooks.size > 0 && !withHooks ? testFiles : [];
    return {
      definitions: definitions.filter(({ name }) => !ignored.has(name)),
      effects: {
        customVariables: hasCustomFile ? this.readChanges('start', 'custom') : new Map(),
        variables: this.readChanges('custom', 'end'),
        hooks,
        digests: new Map(watched.map((file) => [file, hash('sha256', readFileSync(file))])),
        resourceSpecFile: spec && this.inPayload(spec),
      },
    };
  }

  private withAbsoluteDirectory(property: Property): Property {
    const [name, value] = property;
    return name === 'WORKING_DIRECTORY' && value !== '' ? [name, this.inPayload(value)] : property;
  }

  /** ctest would resolve a relative path against its start folder, which is a scratch folder. */
  private inPayload(path: Bytes): Bytes {
    return path.startsWith('/') ? path : `${toBytes(this.payload)}/${path}`;
  }

  private readChanges(from: LoadPhase, to: LoadPhase): RawVariables {
    const [before, after] = [this.readVariables(from), this.readVariables(to)];
    const names = unique([...before.keys(), ...after.keys()]).sort();
    return new Map(
      names.filter((name) => before.get(name) !== after.get(name)).map((name) => [name, after.get(name)]),
    );
  }

  private readVariables(phase: LoadPhase): Map<Bytes, Bytes> {
    const settings = this.readWhole(`environment-${phase}`, `${this.mark}=\0`).split('\0');
    return new Map(settings.map((setting) => setting.split(/=(.*)/s, 2) as [Bytes, Bytes]));
  }

  private readCalls(file: string): Bytes[] {
    return this.readWhole(file, `call-${this.mark}end`).split(`call-${this.mark}`);
  }

  private readWhole(file: string, ending: string): Bytes {
    const path = join(this.folder, file);
    const bytes = isFile(path) ? readFileSync(path, 'latin1') : '';
    if (bytes.endsWith(ending)) return bytes.slice(0, -ending.length);
    // CMake gives no reason, but in our own scratch folder a full disk is the only one.
    throw Object.assign(new Error(`ctest could not write all of ${file}`), { code: 'ENOSPC' });
  }
}
