// A report as a list of blocks, so that its text and its Markdown cannot say different things.
import { escapeMarkdown, fenceMarkdown, isWebAddress } from './markup.js';
import { printableBlock, printableLine, quoteWords } from './printable.js';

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
  const lines =
    block.kind === 'table'
      ? align([block.head, ...block.rows])
      : block.kind === 'list'
        ? block.items
            .map(toLink)
            .flatMap(({ text, url = '', details = [] }) => [
              `  - ${text}${isWebAddress(url) ? `  ${url}` : ''}`,
              ...details.map((line) => `      ${line}`),
            ])
        : (block.kind === 'code' ? block.text.trimEnd() : quoteWords(block.text)).split('\n');
  return [`${block.title}:`, ...lines].map(printableLine).join('\n');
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
  const line = (row: TableRow): string => `| ${row.map(escapeMarkdown).join(' | ')} |`;
  const lines =
    block.kind === 'table'
      ? [block.head, block.head.map(() => '---'), ...block.rows].map(line)
      : block.kind === 'list'
        ? block.items
            .map(toLink)
            .flatMap(({ text, url = '', details = [] }) => [
              isWebAddress(url) ? `- [${escapeMarkdown(text)}](<${url}>)` : `- ${escapeMarkdown(text)}`,
              ...details.map((detail) => `  - ${escapeMarkdown(detail)}`),
            ])
        : [
            fenceMarkdown(
              printableBlock(block.text).split('\n').map(printableLine).join('\n'),
              block.kind === 'code' ? 'yaml' : 'text',
            ),
          ];
  return [`### ${escapeMarkdown(block.title)}`, '', ...lines].join('\n');
}
