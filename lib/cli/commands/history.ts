import { join } from 'node:path';
import { ExitCode, UsageError, describeError } from '../../base/errors.js';
import { makeFolder, replaceFile } from '../../base/files.js';
import { type NightlyHistory, findHistory } from '../../diagnose/history/changes.js';
import { formatEntries, suggestEntries } from '../../diagnose/history/entries.js';
import { historyJson } from '../../diagnose/history/json.js';
import { renderHistoryPage } from '../../diagnose/history/page.js';
import { readNights } from '../../diagnose/history/read.js';
import { historyBlocks } from '../../diagnose/history/text.js';
import { FORMATS, renderBlocks } from '../../text/document.js';
import { printableJson } from '../../text/printable.js';
import type { Invocation } from '../invocation.js';
import { readThresholds } from './compare.js';

/** Not `known-failures.yaml`, which is likely to be the name of the user's own file. */
const ENTRIES_FILE = 'suggested-known-failures.yaml';

export function execute({ flags, terminal, log }: Invocation): number {
  const [format, thresholds, folder] = [
    flags.format(FORMATS),
    readThresholds(flags),
    flags.text('output-dir'),
  ];
  if (folder !== undefined) explainWriteError(folder, () => makeFolder(folder));
  const history = findHistory(readNights(flags.texts('dir')), thresholds);
  for (const message of history.unread) log.warn(message);
  const json = format === 'json' || folder !== undefined ? printableJson(historyJson(history)) : '';
  terminal.print(format === 'json' ? json : renderBlocks(historyBlocks(history), format));
  if (folder !== undefined) {
    for (const [name, text] of Object.entries(historyFiles(history, json)))
      explainWriteError(folder, () => replaceFile(join(folder, name), text));
    log.info(`the page is ${join(folder, 'history.html')}`);
  }
  return ExitCode.passed;
}

function historyFiles(history: NightlyHistory, json: string): Record<string, string> {
  const { entries, total } = suggestEntries(history);
  const { text, amount } = formatEntries(entries);
  return {
    'history.html': renderHistoryPage(history),
    'history.json': `${json}\n`,
    [ENTRIES_FILE]: amount < total ? `# Only ${amount} of ${total} entries fit in one file.\n${text}` : text,
  };
}

function explainWriteError(folder: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new UsageError(`--output-dir: cannot write to ${folder}: ${describeError(error)}`);
  }
}
