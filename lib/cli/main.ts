import yargs, { type Argv } from 'yargs';
import { UsageError } from '../base/errors.js';
import { packageVersion } from '../base/package.js';
import { suggestNearest } from '../text/phrases.js';
import { COMMANDS, acceptedFlags, commandName } from './commandList.js';
import type { Parsed } from './invoke.js';
import type { CommandSpec } from './spec.js';
import { diagnosticFlags } from './specs/shared.js';

const EXIT_CODES =
  'Exit codes: 0 passed, 1 a test failed, 2 bad usage, 3 the set-up is not fit, 4 unproven, 128+n stopped by signal n.';

/** Runs the command line and returns the exit code. */
export async function main(): Promise<number> {
  const args = process.argv.slice(2);
  // Shell completion bypasses yargs, because a half-typed line may not parse.
  if (args[0] === '--complete') {
    const { complete } = await import('./complete.js');
    process.stdout.write(`${complete(args.slice(1), process.env).join('\n')}\n`);
    return 0;
  }
  const parsed = parse(args);
  if (!parsed) return 0;
  const { invoke } = await import('./invoke.js');
  return invoke(parsed, args);
}

/** Undefined when yargs has handled the command line itself, as for --help. */
function parse(args: string[]): Parsed | UsageError | undefined {
  let parsed: Parsed | undefined;
  let current = COMMANDS[0];
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  // ctest's users write -j8.
  const words = args.map((word, at) =>
    at < end ? withBareValue(word.replace(/^-j(?=\d+$)/, '-j='), args[at + 1]) : word,
  );
  const parser = yargs(words)
    .scriptName('rocm-ctest')
    .locale('en')
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'populate--': true,
      'short-option-groups': false,
    })
    .version(packageVersion)
    .alias('help', 'h')
    .strict()
    .exitProcess(false)
    .wrap(Math.min(120, process.stdout.columns || 120))
    .epilogue(EXIT_CODES)
    .fail((message) => {
      throw new UsageError(explainParseError(message, current, words));
    });
  for (const spec of COMMANDS) {
    const usages = spec === COMMANDS[0] ? [spec.usage, '$0'] : spec.usage;
    parser.command(
      usages,
      spec.describe,
      (command) => declareCommand(command, (current = spec)),
      (values) => void (parsed = { spec, values }),
    );
  }
  try {
    parser.parseSync();
  } catch (error) {
    if (error instanceof UsageError) return error;
    throw error;
  }
  return (parsed && findMisusedSwitch(parsed.spec, args.slice(0, end))) ?? parsed;
}

/** Fills in a flag's `bare` value. yargs cannot tell `--rerun` from `--rerun "$UNSET"`, which must be refused. */
function withBareValue(word: string, next = '-'): string {
  const { bare } =
    (word.startsWith('--') && next.startsWith('-') && acceptedFlags(COMMANDS[0])[word.slice(2)]) || {};
  return bare === undefined ? word : `${word}=${bare}`;
}

/** yargs would take `--strict=1` as false. */
function findMisusedSwitch({ flags }: CommandSpec, args: readonly string[]): UsageError | undefined {
  for (const word of args) {
    const [, name = '', value] = /^--([\w-]+)=(?!(?:true|false)$)(.*)/s.exec(word) ?? [];
    if (Object.values(flags).some((options) => options[name]?.type === 'boolean'))
      return new UsageError(`--${name} takes no value, got "${value ?? ''}"`);
  }
  return undefined;
}

function declareCommand(command: Argv, { positional, flags, examples }: CommandSpec): void {
  if (positional) command.positional(positional.name, { type: 'string', describe: positional.describe });
  for (const [heading, options] of Object.entries({ ...flags, ...diagnosticFlags })) {
    command.options(options).group(Object.keys(options), heading);
  }
  for (const [line, purpose] of examples) command.example(`$0 ${line}`, purpose);
}

/** Rewords an error message of yargs. */
function explainParseError(message: string, spec: CommandSpec, words: readonly string[]): string {
  const help = `See rocm-ctest ${commandName(spec)} --help.`;
  const dashed = (flag: string): string => `${flag.length > 1 ? '--' : '-'}${flag}`;
  const unknown = /^Unknown arguments?: ([^,]*)/.exec(message)?.[1];
  if (
    unknown !== undefined &&
    !words.some((word) => word.replace(/^--?(no-)?|=.*/gs, '') === unknown && word.startsWith('-'))
  )
    return `too many arguments, from ${unknown} on; usage: rocm-ctest ${spec.usage}. ${spec.extraArgumentsHint ?? help}`;
  if (unknown !== undefined) {
    const known = Object.entries(acceptedFlags(spec)).flatMap(([name, { hidden }]) => (hidden ? [] : name));
    return `unknown flag ${dashed(unknown)}.${suggestNearest(dashed(unknown), known.map(dashed))} ${help}`;
  }
  const bare = /^Not enough arguments following: (.*)/.exec(message)?.[1];
  if (bare !== undefined)
    return `${dashed(bare)} needs a value; join one that starts with a dash to it with "=". ${help}`;
  return `${message.startsWith('Not enough non-option') ? `usage: rocm-ctest ${spec.usage}` : message}. ${help}`;
}
