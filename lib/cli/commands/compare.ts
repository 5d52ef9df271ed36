import { UsageError } from '../../base/errors.js';
import { compareSides } from '../../diagnose/compare/changes.js';
import { comparisonBlocks, comparisonJson } from '../../diagnose/compare/report.js';
import { readSides } from '../../diagnose/compare/sides.js';
import type { Thresholds } from '../../diagnose/history/slower.js';
import { FORMATS, renderBlocks } from '../../text/document.js';
import { printableJson } from '../../text/printable.js';
import type { Flags } from '../flags.js';
import type { Invocation } from '../invocation.js';
import { readPolicy } from '../settings.js';

export function execute({ flags, terminal }: Invocation): number {
  const format = flags.format(FORMATS);
  const slower = readThresholds(flags);
  const sides = readSides(readFolder(flags, 'before'), readFolder(flags, 'after'), readPolicy(flags));
  const comparison = compareSides(sides, slower);
  terminal.print(
    format === 'json'
      ? printableJson(comparisonJson(comparison))
      : renderBlocks(comparisonBlocks(comparison), format),
  );
  return comparison.exitCode;
}

function readFolder(flags: Flags, name: string): string {
  try {
    return flags.text(name) ?? '';
  } catch {
    throw new UsageError(`${name.toUpperCase()} is blank. Name a folder that holds results.`);
  }
}

export function readThresholds(flags: Flags): Thresholds {
  const text = flags.text('slower-factor') ?? '2';
  if (/^\d+(\.\d+)?$/.test(text.trim()) && Number(text) >= 1)
    return { factor: Number(text), seconds: flags.duration('slower-by') ?? 1 };
  throw new UsageError(`--slower-factor: expected a number of 1 or more, such as 1.5, got "${text}"`);
}
