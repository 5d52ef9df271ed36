import { ExitCode, UsageError, describeError } from '../../base/errors.js';
import { isFile, replaceFile } from '../../base/files.js';
import { readVariable } from '../../base/inputs.js';
import { Profiles, normalizeName } from '../../discover/profile/profiles.js';
import { formatTimings } from '../../plan/timings.js';
import { readTimingsFile } from '../../report/files.js';
import { count } from '../../text/phrases.js';
import { importMeasurements } from '../../timings/import.js';
import { updateTimings } from '../../timings/update.js';
import type { Invocation } from '../invocation.js';

export function execute({ flags, env, log, terminal }: Invocation): number {
  const component = (flags.text('component') ?? readVariable(env, 'TEST_COMPONENT')?.value)?.trim();
  const output = flags.text('output');
  const test = flags.text('test');
  const testPerCase =
    component === undefined ? [] : new Profiles([]).get(normalizeName(component))?.pytest?.testPerCase;
  const measurements = importMeasurements(flags.texts('file'), { component, test, testPerCase }, log);
  const stored = output !== undefined && isFile(output) ? readTimingsFile(output) : undefined;
  const text = formatTimings(updateTimings(stored, measurements));
  if (output === undefined) {
    terminal.print(text.trimEnd());
    return ExitCode.passed;
  }
  try {
    replaceFile(output, text);
  } catch (error) {
    throw new UsageError(`--output: cannot write ${output}: ${describeError(error)}`);
  }
  const what = test === undefined ? count(measurements.length, 'duration') : `the cases of ${test}`;
  log.info(`imported ${what} into ${output}`);
  return ExitCode.passed;
}
