// The oracle of the differential tests.
import { execa } from 'execa';

const VERDICTS = {
  Passed: 'passed',
  Failed: 'failed',
  Timeout: 'timeout',
  Skipped: 'skipped',
  'Not Run': 'not-run',
  'Not Run (Disabled)': 'disabled',
};
const RESULT = /Test +#\d+: (\S+) \.+[ *]+(Passed|Failed|Timeout|Skipped|Not Run(?: \(Disabled\))?)/g;

/** What ctest says of each test when it is started in the folder, by name and in our words. */
export async function plainVerdicts(cwd, args, env) {
  const { stdout } = await execa('ctest', args, { cwd, env, extendEnv: false, reject: false });
  return Object.fromEntries(
    [...stdout.matchAll(RESULT)].map(([, name, verdict]) => [name, VERDICTS[verdict]]),
  );
}
