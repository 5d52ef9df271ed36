import { ExitCode, UsageError, describeError } from '../../base/errors.js';
import { isFile, replaceFile } from '../../base/files.js';
import { readVariable } from '../../base/inputs.js';
import { formatTimings } from '../../plan/timings.js';
import { readTimingsFile } from '../../report/files.js';
import { count } from '../../text/phrases.js';
import { importMeasurements } from '../../timings/import.js';
import { updateTimings } from '../../timings/update.js';
import type { Invocation } from '../invocation.js';

export function execute({ flags, env, log, terminal }: Invocation): number {
  const component = (flags.text('component') ?? readVariable(env, 'TEST_COMPONENT')?.value)?.trim();
  const output = flags.text('output');
  const measurements = flags.texts('file').flatMap((file) => {
    const found = importMeasurements(file, component);
    if (found.length === 0) throw new UsageError(`${file} holds no duration of a test that ran`);
    return found;
  });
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
  log.info(`imported ${count(measurements.length, 'duration')} into ${output}`);
  return ExitCode.passed;
}
