// Writes the commands and flags of docs/reference/commands.md from the specs. `npm run docs` runs it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMANDS, nameOf } from '../../dist/cli/commandList.js';
import { diagnosticFlags } from '../../dist/cli/specs/shared.js';
import { root } from './cli.js';

export const PAGE = join(root, 'docs/reference/commands.md');
const GENERATED = /(?<=<!-- generated: start[^>]*-->\n)[^]*(?=<!-- generated: end -->)/;

const code = (text) => `\`${text}\``;
const dashed = (name) => code(`${name.length > 2 ? '--' : '-'}${name}`);
const prose = (text) =>
  text.replace(/[*|<]/g, '\\$&').replace(/(?<![\w-])--[a-z-]+|\b[A-Z]+(_[A-Z]+)+\b/g, code);
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
const entriesOf = (groups) => Object.values(groups).flatMap((group) => Object.entries(group));

function flagTable(flags) {
  const rows = flags.map(([name, { alias = [], type, describe, onByDefault }]) => {
    const names = [onByDefault ? `no-${name}` : name, alias].flat().map(dashed).join(', ');
    return [type === 'string' ? `${names} VALUE` : names, prose(describe)];
  });
  return table(['Flag', 'Meaning'], rows);
}

/** A flag that means what it means for `run` is only named. */
function section(spec) {
  const { usage, describe, positional, flags, examples } = spec;
  const ofRun = new Map(spec === COMMANDS[0] ? [] : entriesOf(COMMANDS[0].flags));
  const shown = entriesOf(flags).filter(([, { hidden }]) => !hidden);
  const shared = shown.filter(([name, flag]) => ofRun.get(name)?.describe === flag.describe);
  const own = shown.filter((entry) => !shared.includes(entry));
  const names = (entries) =>
    entries.map(([name, { onByDefault }]) => dashed(onByDefault ? `no-${name}` : name)).join(', ');
  const tables =
    spec === COMMANDS[0]
      ? Object.entries(flags).flatMap(([heading, group]) => [
          `### ${heading.slice(0, -1)}`,
          flagTable(Object.entries(group)),
        ])
      : [own.length > 0 && flagTable(own), shared.length > 0 && `As for [run](#run): ${names(shared)}.`];
  return [
    `## ${nameOf(spec)}`,
    `${code(`rocm-ctest ${usage}`)}: ${prose(describe)}.`,
    ['```sh', ...examples.flatMap(([line, purpose]) => [`# ${purpose}`, `rocm-ctest ${line}`]), '```'].join(
      '\n',
    ),
    positional && `${code(positional.name)}: ${prose(positional.describe)}.`,
    ...tables,
  ];
}

/** The page as it should be. */
export function renderPage() {
  const overview = COMMANDS.map((spec) => [`[${nameOf(spec)}](#${nameOf(spec)})`, prose(spec.describe)]);
  const blocks = [
    table(['Command', 'Does'], overview),
    ...COMMANDS.flatMap(section),
    '## Flags of every command',
    flagTable(entriesOf(diagnosticFlags)),
  ];
  return readFileSync(PAGE, 'utf8').replace(GENERATED, () => `\n${blocks.filter(Boolean).join('\n\n')}\n\n`);
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, renderPage());
