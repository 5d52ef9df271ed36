// The components of a run, with their tests listed and selected.
import type { Listing, LoadedTarget } from '../ctest/listing.js';
import type { LinkedPayloads } from '../discover/payloads.js';
import type { Program } from '../frameworks/program.js';
import type { CaseSelection } from '../model/cases.js';
import type { Exclusion } from '../model/exclusion.js';
import type { Test } from '../model/tests.js';
import type { Criteria, Selection } from '../plan/select.js';
import type { Relations } from '../plan/relations.js';
import type { Component, Setup } from './setup.js';

export interface LoadedComponent extends Component, Selection, Omit<Listing, 'tests'> {
  /** `target.payload` is what ctest loaded: for a component with a source, the generated folder. */
  target: LoadedTarget;
  linked: LinkedPayloads;
  criteria: Criteria;
  tests: Test[];
  relations: Relations;
  /** The cases that its source has collected. Shards that differ in them ran different tests. */
  collected: readonly string[];
  getProgram: (test: Test) => Program;
  /** All the cases that the test's own command would run, whatever `narrowed` says. The program is asked once. */
  getAllCases: (test: Test) => Promise<readonly string[]>;
  /** For each test, the patterns of `--case` that match a case of it. */
  matchedCases: Map<Test, Set<string>>;
  /** The patterns of `--case` that match a case which is not excluded. */
  keptPatterns: Set<string>;
  /** For the selected tests that are to run only some of their cases. Shards and lanes divide what is left. */
  narrowed: Map<Test, CaseSelection>;
  /** For each test that is narrowed by name, the cases left out. Computed on demand, as there can be a million. */
  leftOutCases: Map<Test, () => { name: string; exclusion: Exclusion }[]>;
}

export interface Suite extends Setup {
  components: LoadedComponent[];
}
