// Checks a YAML file that a user wrote against a schema, and says where in the file it is wrong.
import { type Document, LineCounter, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { greatest } from '../base/collections.js';
import { UsageError, describeError } from '../base/errors.js';
import { suggestNearest } from '../text/phrases.js';

type Path = readonly PropertyKey[];

export interface YamlFormat<T> {
  /** For messages, such as `profile`. */
  name: string;
  /** The newest format version that can be read. */
  version: number;
  schema: z.ZodType<T>;
  /** The keys that the map at this path may have, to suggest one for a misspelt key. */
  keysAt(path: Path): string[];
}

export interface YamlFile<T> {
  data: T;
  findLine(path: Path): number;
  /** An error that points at a key of this file. */
  errorAt(path: Path, message: string): UsageError;
}

export function parseYamlFile<T>(text: string, file: string, format: YamlFormat<T>): YamlFile<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error', merge: true });
  const findLine = (path: Path): number => lineCounter.linePos(findKeyOffset(document, path)).line;
  const errorOnLine = (line: number, message: string): UsageError =>
    new UsageError(`bad ${format.name} ${file}:${line}: ${message}`);
  const errorAt = (path: Path, message: string): UsageError =>
    errorOnLine(findLine(path), `${path.map(String).join('.') || 'top level'}: ${message}`);

  const [syntaxError] = document.errors;
  if (syntaxError) {
    const { line } = lineCounter.linePos(syntaxError.pos[0]);
    const shown = text.split('\n')[line - 1]?.trim().slice(0, 80);
    const message =
      syntaxError.code === 'MULTIPLE_DOCS' ? `a ${format.name} is one YAML document` : syntaxError.message;
    throw errorOnLine(line, `${message}${shown ? `, at "${shown}"` : ''}`);
  }
  const version = document.get('version');
  if (typeof version === 'number' && version > format.version)
    throw errorAt(['version'], `version ${version} is newer than ${format.version}. Upgrade rocm-ctest.`);
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    // YAML reads an unquoted name that starts with `*` as an alias, so say how to fix that.
    visit(document, {
      Alias(_, alias) {
        if (alias.resolve(document)) return;
        const { line } = lineCounter.linePos(alias.range?.[0] ?? 0);
        throw errorOnLine(
          line,
          `*${alias.source} is an alias with no anchor. If it is text, put it in quotes.`,
        );
      },
    });
    throw errorAt([], describeError(error));
  }
  // Compiling the schema takes longer than checking a few dozen small files.
  const result = format.schema.safeParse(value, { jitless: true });
  if (result.success) return { data: result.data, findLine, errorAt };
  const { path, message, unknownKey } = explain(result.error.issues);
  const suggestion =
    unknownKey === undefined ? '' : suggestNearest(unknownKey, format.keysAt(path.slice(0, -1)));
  throw errorAt(path, message + suggestion);
}

/** Picks the most useful issue: a misspelt key over the missing key, and the deepest branch of a union. */
function explain(issues: readonly z.core.$ZodIssue[]): { path: Path; message: string; unknownKey?: string } {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (!issue) return { path: [], message: 'invalid' };
  if (issue.code === 'unrecognized_keys') {
    const [unknownKey = ''] = issue.keys;
    return { path: [...issue.path, unknownKey], message: 'unknown key.', unknownKey };
  }
  if (issue.code === 'invalid_key') return { path: issue.path, message: explain(issue.issues).message };
  if (issue.code === 'invalid_union' && issue.message === 'Invalid input') {
    const deepest = greatest(issue.errors.map(explain), ({ path }) => path.length);
    if (deepest) return { ...deepest, path: [...issue.path, ...deepest.path] };
  }
  return { path: issue.path, message: issue.message.replace('received undefined', 'but the key is missing') };
}

/** The text offset of the key at `path`, or else of its nearest ancestor that exists. */
function findKeyOffset(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const anchor = pair?.key ?? node;
    if (!isNode(anchor)) break;
    offset = anchor.range?.[0] ?? offset;
  }
  return offset;
}
