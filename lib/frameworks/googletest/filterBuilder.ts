// Builds the --gtest_filter that makes one test's program run exactly the named cases.
import type { Supervisor } from '../../process/supervisor.js';
import type { TestCommand } from '../framework.js';
import type { LaunchContext, Program } from '../program.js';
import { type Abbreviation, abbreviate } from './abbreviation.js';
import { filterFor, filterWithoutOthers, isCostly, namesThatFit } from './filter.js';
import { type Overrides, filterFlag, forSlice, unsliced } from './launch.js';
import { listCases } from './listing.js';
import type { GoogleTestSettings } from './settings.js';

/** A filter normally lists the names. If they are too many, it excludes the other cases, by name or by prefix. */
export class FilterBuilder {
  /** Set if the program takes no flag file, so that the filter must fit into one argument. */
  readonly namesThatFit: Program['namesThatFit'];
  private listed?: readonly string[];
  private readonly abbreviations = new WeakMap<readonly string[], Abbreviation>();
  private readonly negativeFilters = new WeakMap<readonly string[], string>();

  constructor(
    private readonly subject: TestCommand,
    private readonly settings: GoogleTestSettings,
  ) {
    if (subject.rule?.flagFile === false) this.namesThatFit = namesThatFit;
  }

  /** Some programs apply their --gtest_filter argument again after GoogleTest has read the flags. */
  get commandWithoutFilter(): string[] {
    return this.subject.command.filter((word) => !word.startsWith('--gtest_filter='));
  }

  /** Lists the test's cases, and keeps them so that later filters can exclude the unwanted ones. */
  async list(context: LaunchContext, seconds: number): Promise<string[]> {
    return (this.listed = await listCases(this.subject, this.settings, context, seconds));
  }

  /** The flags and variables to add to `commandWithoutFilter`. */
  build(names: readonly string[], maySlice: boolean, supervisor: Supervisor): Overrides {
    const { subject, settings, listed } = this;
    const short = this.findAbbreviation(names, maySlice);
    const { flags, variables } =
      short && short.slices > 1 ? forSlice({ index: 0, total: short.slices }, settings) : unsliced(settings);
    const filter =
      short?.filter ?? this.negativeFilters.get(names) ?? filterFor(names, settings.filter, listed);
    return { flags: [...flags, filterFlag(filter, subject, supervisor)], variables };
  }

  /** Undefined if the names fit into one argument as they are, or cannot be abbreviated. */
  findAbbreviation(names: readonly string[], maySlice: boolean): Abbreviation | undefined {
    const { listed, settings, abbreviations } = this;
    if (!listed || settings.slicesBy || (this.namesThatFit?.(names) ?? Infinity) >= names.length)
      return undefined;
    const known = abbreviations.get(names);
    if (known && (maySlice || known.slices === 1)) return known;
    const found = abbreviate(names, listed, settings.filter, maySlice);
    if (found) abbreviations.set(names, found);
    return found;
  }

  /**
   * If a filter of the names would be slow, prepares one that excludes the other cases. A program may extend the
   * filter that it is given, so the new filter is used only if a listing with it shows exactly the names.
   */
  async prepareNegativeFilter(names: readonly string[], context: LaunchContext): Promise<void> {
    const { subject, settings } = this;
    if (this.namesThatFit || settings.slicesBy || this.negativeFilters.has(names) || !isCostly(names)) return;
    const listed = this.listed ?? (await this.list(context, subject.listSeconds));
    const filter = filterWithoutOthers(names, settings.filter, listed);
    if (filter === undefined) return;
    const command = [...this.commandWithoutFilter, filterFlag(filter, subject, context.supervisor)];
    const chosen = await listCases({ ...subject, command }, settings, context, subject.listSeconds);
    const wanted = new Set(names);
    if (chosen.length === names.length && chosen.every((name) => wanted.has(name)))
      this.negativeFilters.set(names, filter);
  }
}
