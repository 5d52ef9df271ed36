import { ExitCode } from '../../base/errors.js';
import { examine } from '../../diagnose/doctor/examine.js';
import { countProblems, doctorReportToJson, doctorReportToText } from '../../diagnose/doctor/report.js';
import type { Invocation } from '../invocation.js';
import { readRequest } from '../request.js';

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, terminal } = invocation;
  const report = await examine(readRequest(invocation), flags.switch('require-gpu'), invocation);
  terminal.print(flags.switch('json') ? doctorReportToJson(report) : doctorReportToText(report, terminal));
  return countProblems(report, 'error') > 0 ? ExitCode.setup : ExitCode.passed;
}
