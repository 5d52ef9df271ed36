import { pino } from 'pino';
import type { Log } from '../base/inputs.js';
import type { Terminal } from '../report/terminal.js';
import { printableJson, printableLine } from '../text/printable.js';
import type { LOG_FORMATS, LOG_LEVELS } from './specs/shared.js';

/** By pino's number for the level. */
const LEVEL_PREFIXES: Record<number, string> = { 40: 'warning: ', 50: 'error: ' };

export function createLogger(
  terminal: Terminal,
  format: (typeof LOG_FORMATS)[number] = 'text',
  level: (typeof LOG_LEVELS)[number] = 'info',
): Log {
  const render = format === 'json' ? toJson : toText;
  return pino({ level, base: undefined }, { write: (line) => terminal.printDiagnostic(render(line)) });
}

function toText(line: string): string {
  const { level, msg } = JSON.parse(line) as { level: number; msg: string };
  const lines = msg.split('\n').map(printableLine);
  return `rocm-ctest: ${LEVEL_PREFIXES[level] ?? ''}${lines.join('\n')}`;
}

function toJson(line: string): string {
  return printableJson(JSON.parse(line) as object, 0);
}
