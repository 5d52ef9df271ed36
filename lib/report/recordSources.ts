// record-folders.json tells `show` and `--rerun` where the records are: a merge's folder has none, a rerun's only one.
import { join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { UsageError, unlessThrown } from '../base/errors.js';
import { readIfAny } from '../base/files.js';
import type { RecordSources, Report } from '../verdict/model.js';

export const MERGE_SOURCES_FILE = 'record-folders.json';
const FORMAT = 'rocm-ctest-record-folders';
export const MERGE_SOURCES_MARK = `"format":"${FORMAT}"`;

const schema = z.object({
  version: z.literal(1),
  folders: z.array(z.string()).min(1),
  strict: z.boolean().optional(),
  allowSkipped: z.boolean().optional(),
});

export function renderMergeSources({ recordSources }: Report, folder: string): string | undefined {
  const folders = recordSources?.folders.map((source) => relative(folder, source) || '.');
  return recordSources && `${JSON.stringify({ format: FORMAT, version: 1, ...recordSources, folders })}\n`;
}

export function readMergeSources(folder: string): RecordSources | undefined {
  const path = join(folder, MERGE_SOURCES_FILE);
  const text = readIfAny(path);
  if (!text?.includes(MERGE_SOURCES_MARK)) return undefined;
  const merged = unlessThrown(() => schema.parse(JSON.parse(text)));
  if (!merged) throw new UsageError(`${path} is damaged or too new. Name the folders that hold the records.`);
  return { ...merged, folders: merged.folders.map((source) => resolve(folder, source)) };
}
