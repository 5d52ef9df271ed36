// Chooses the framework of a test.
import { join } from 'node:path';
import { isFile } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import type { ProfileData } from '../discover/profile/schema.js';
import type { Test } from '../model/tests.js';
import { CaseCounter, sliceVariables } from './googletest/counts.js';
import type { Program } from './program.js';

/** What a framework needs to know about a test's component. */
export interface Home {
  rules: Omit<ProfileData, 'timeout'>;
  env: Environment;
  seed: number;
}

export function programOf(test: Test, { rules }: Home): Program {
  return {
    takesNames: false,
    takesSlices: rules.split === 'slices',
    resumes: false,
    holdsDescriptor: false,
    seeded: false,
    list: () => Promise.reject(new Error(`the cases of ${test.name} cannot be listed`)),
    select: (selection) => ({
      variables: selection?.kind === 'slice' ? sliceVariables(selection.slice) : {},
    }),
    watch: (selection, _, { supervisor }) => {
      const counter = new CaseCounter();
      const slice = selection?.kind === 'slice' ? selection.slice : undefined;
      const statusFile = slice && join(supervisor.makeScratch('slice'), 'status');
      return Promise.resolve({
        variables: slice ? sliceVariables(slice, statusFile) : {},
        feed: (bytes) => counter.feed(bytes),
        kill: () => false,
        end: () =>
          Promise.resolve({
            framework: counter.cases || counter.endedEarly ? 'GoogleTest' : undefined,
            observed: false,
            cases: counter.cases,
            progress: counter.endedEarly ? 'in-case' : counter.cases && 'complete',
            leftRunOpen: counter.leftRunOpen,
            ignoredSlice: slice && slice.total > 1 && !isFile(statusFile ?? ''),
          }),
      });
    },
  };
}
