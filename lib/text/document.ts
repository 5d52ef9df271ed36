// A report as a list of blocks, so that its text and its Markdown cannot say different things.
import { escapeMarkdown, fenceMarkdown, isWebAddress } from './markup.js';
import { printableBlock, printableLine, quoteOutput } from './printable.js';

export const FORMATS = ['text', 'markdown', 'json'] as const;
export type Format = (typeof FORMATS)[number];

type TableRow = readonly string[];

export interface Link {
  text: string;
  url?: string;
  /** Indented lines below the list item. */
  details?: readonly string[];
}

/** Strings are given unescaped. `renderBlocks` escapes them. */
export type Block =
  | { kind: 'paragraph'; text: string }
  | { kind: 'list'; title: string; items: readonly (string | Link)[] }
  | { kind: 'table'; title: string; head: TableRow; rows: readonly TableRow[] }
  | { kind: 'output'; title: string; text: string }
  /** YAML for the user to copy. */
  | { kind: 'code'; title: string; text: string };

type TitledBlock = Exclude<Block, { kind: 'paragraph' }>;

/** Caps the padding, so that one long cell does not widen every row. */
const WIDEST_COLUMN = 60;

/** Lists and tables with nothing in them are left out. */
export function renderBlocks(blocks: readonly Block[], format: Exclude<Format, 'json'>): string {
  return blocks
    .filter((block) => block.kind !== 'list' || block.items.length > 0)
    .filter((block) => block.kind !== 'table' || block.rows.length > 0)
    .map(format === 'text' ? toText : toMarkdown)
    .join('\n\n');
}

function toText(block: Block): string {
  if (block.kind === 'paragraph') return printableLine(block.text);
  return [`${block.title}:`, ...textBody(block)].map(printableLine).join('\n');
}

function textBody(block: TitledBlock): string[] {
  if (block.kind === 'table') return align([block.head, ...block.rows]);
  if (block.kind === 'code') return block.text.trimEnd().split('\n');
  if (block.kind === 'output') return quoteOutput(block.text).split('\n');
  return block.items
    .map(toLink)
    .flatMap(({ text, url = '', details = [] }) => [
      `  - ${text}${isWebAddress(url) ? `  ${url}` : ''}`,
      ...details.map((line) => `      ${line}`),
    ]);
}

function toLink(item: string | Link): Link {
  return typeof item === 'string' ? { text: item } : item;
}

function align(table: readonly TableRow[]): string[] {
  const rows = table.map((row) => row.map(printableLine));
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((width, row) => Math.max(width, Math.min(row[column]?.length ?? 0, WIDEST_COLUMN)), 0),
  );
  return rows.map((row) => `  ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ')}`.trimEnd());
}

function toMarkdown(block: Block): string {
  if (block.kind === 'paragraph') return escapeMarkdown(block.text);
  return [`### ${escapeMarkdown(block.title)}`, '', ...markdownBody(block)].join('\n');
}

function markdownBody(block: TitledBlock): string[] {
  if (block.kind === 'table') {
    const rows = [block.head, block.head.map(() => '---'), ...block.rows];
    return rows.map((row) => `| ${row.map(escapeMarkdown).join(' | ')} |`);
  }
  if (block.kind === 'list') {
    return block.items
      .map(toLink)
      .flatMap(({ text, url = '', details = [] }) => [
        isWebAddress(url) ? `- [${escapeMarkdown(text)}](<${url}>)` : `- ${escapeMarkdown(text)}`,
        ...details.map((detail) => `  - ${escapeMarkdown(detail)}`),
      ]);
  }
  const text = printableBlock(block.text).split('\n').map(printableLine).join('\n');
  return [fenceMarkdown(text, block.kind === 'code' ? 'yaml' : 'text')];
}
