// The commands that run one failure again.
import { settingsToRepeat, settingsToWords } from '../model/settings.js';
import { settingsOf } from '../record/settings.js';
import { flagWords, shellCommand } from '../text/shell.js';
import type { Part, SuiteResult, TestResult } from '../verdict/model.js';
import { tellingExecution } from './wording.js';

/** One command that runs exactly this test, or this slice of it, as it was run. */
export function reproduceCommand(suite: SuiteResult, test: TestResult, part: Part): string {
  const { slice } = part;
  const header = tellingExecution(part)?.record.header ?? suite.header;
  const { launcher, prefix, tier, arch, components, caseFilter } = header;
  const component = components.find(({ name }) => name === test.component);
  return shellCommand([
    ...(caseFilter === undefined ? [] : ['env', caseFilter]),
    ...launcher,
    'run',
    // A component is named even beside --ctest-dir, to override TEST_COMPONENT in the shell that it is pasted into.
    test.component.startsWith('-') ? ` ${test.component}` : test.component,
    ...flagWords('--rocm-path', prefix),
    ...flagWords('--ctest-dir', component?.named ? component.payload : undefined),
    ...flagWords('--test-type', tier),
    ...flagWords('--gpu-arch', arch),
    ...settingsToWords(settingsToRepeat(settingsOf(header))),
    // Shard K of N runs slice K of N of a sliced test.
    ...flagWords('--shard', slice ? `${slice.index + 1}/${slice.total}` : '1/1'),
    ...flagWords('--test', test.name),
    ...flagWords('--occurrence', test.occurrence),
  ]);
}
