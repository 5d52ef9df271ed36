// Writes the commands and flags of docs/reference/commands.md from the specs. `npm run docs` runs it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMANDS, commandName } from '../../dist/cli/commandList.js';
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

const [RUN] = COMMANDS;
const anchored = (heading) => `[${heading}](#${heading.toLowerCase().replaceAll(' ', '-')})`;
const link = (spec) => anchored(commandName(spec));
const shownFlags = (spec) => entriesOf(spec.flags).filter(([, { hidden }]) => !hidden);
const flagNames = (flags) =>
  flags.map(([name, { onByDefault }]) => dashed(onByDefault ? `no-${name}` : name)).join(', ');

/** The first command that has this flag with this meaning. The others only name the flag. */
const describer = ([name, { describe }]) =>
  COMMANDS.find((spec) => new Map(shownFlags(spec)).get(name)?.describe === describe);

/** Names a long group of `run` in place of its flags, where `flags` has them all. */
function flagsAndGroups(flags) {
  const names = new Set(flags.map(([name]) => name));
  const isCovered = (group) => group.length > 3 && group.every((name) => names.has(name));
  const groups = Object.entries(RUN.flags).filter(([, group]) => isCovered(Object.keys(group)));
  const rest = flags.filter(([name]) => !groups.some(([, group]) => name in group));
  const headings = groups.map(([heading]) => `all under ${anchored(heading.slice(0, -1))}`);
  return [flagNames(rest), ...headings].filter(Boolean).join(', and ');
}

/** Names the flags that `spec` shares with `earlier`, or those that it lacks if they are few. */
function sharedFlags(spec, earlier) {
  const flags = shownFlags(spec);
  const shared = flags.filter((flag) => describer(flag) === earlier);
  if (shared.length === 0) return undefined;
  const lacking = shownFlags(earlier).filter(([name]) => !new Map(flags).has(name));
  return earlier === RUN && lacking.length > 0 && lacking.length < shared.length / 4
    ? `It also takes the other flags of ${link(RUN)}, except ${flagNames(lacking)}.`
    : `As for ${link(earlier)}: ${flagsAndGroups(shared)}.`;
}

function flagBlocks(spec) {
  if (spec === RUN)
    return Object.entries(spec.flags).flatMap(([heading, group]) => [
      `### ${heading.slice(0, -1)}`,
      flagTable(Object.entries(group)),
    ]);
  const own = shownFlags(spec).filter((flag) => describer(flag) === spec);
  const earlier = COMMANDS.slice(0, COMMANDS.indexOf(spec));
  return [
    own.length > 0 && flagTable(own),
    earlier.flatMap((other) => sharedFlags(spec, other) ?? []).join('\n'),
  ];
}

/** The examples are left to `--help`, and the argument that `run` has too is described only there. */
function section(spec) {
  const { usage, positional } = spec;
  const hasOwnArgument = positional && (spec === RUN || positional.describe !== RUN.positional.describe);
  return [
    `## ${commandName(spec)}`,
    code(`rocm-ctest ${usage}`),
    hasOwnArgument && `${code(positional.name)}: ${prose(positional.describe)}.`,
    ...flagBlocks(spec),
  ];
}

/** The page as it should be. */
export function renderPage() {
  const overview = COMMANDS.map((spec) => [link(spec), prose(spec.describe)]);
  const blocks = [
    table(['Command', 'Does'], overview),
    ...COMMANDS.flatMap(section),
    '## Flags of every command',
    flagTable(entriesOf(diagnosticFlags)),
  ];
  return readFileSync(PAGE, 'utf8').replace(GENERATED, () => `\n${blocks.filter(Boolean).join('\n\n')}\n\n`);
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, renderPage());
