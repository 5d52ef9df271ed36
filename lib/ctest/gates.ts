// We learn of a test's start only after the fact. A gate is a test of our own that ctest runs just before it,
// and that waits until we have looked at the state which the test will find.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TEST_FILE } from '../discover/payloads.js';
import type { ListedTest } from '../model/listedTest.js';
import { toListedTest } from './listing.js';
import { quoteCmake, quoteCmakeList } from './scratch.js';

const WAIT = 'until [ -e "$0" ]; do sleep 0.01; done';

export class Gates {
  /** Each gate, and the test behind it. */
  readonly guarded = new Map<ListedTest, ListedTest>();

  /** Adds the gates to the entry file in `folder`, where they get the numbers after the payload's `lastIndex`. */
  constructor(
    private readonly folder: string,
    tests: readonly ListedTest[],
    lastIndex: number,
  ) {
    for (const [position, test] of tests.entries()) {
      const name = `rocm-ctest-gate-${position + 1}`;
      const command = ['/bin/sh', '-c', WAIT, join(folder, name)];
      this.guarded.set(toListedTest({ name, command }, lastIndex + position + 1, folder), test);
      const lines = [
        `add_test(${[name, ...command].map(quoteCmake).join(' ')})`,
        `set_tests_properties(${name} PROPERTIES DEPENDS ${quoteCmakeList(test.depends)})`,
        `set_tests_properties(${quoteCmake(test.name)} PROPERTIES DEPENDS ${name})`,
      ];
      appendFileSync(join(folder, TEST_FILE), `${lines.join('\n')}\n`);
    }
  }

  open(gate: ListedTest): void {
    writeFileSync(join(this.folder, gate.name), '');
  }
}
