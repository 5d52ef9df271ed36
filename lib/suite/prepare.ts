// Has a component's sources produce the folder that ctest loads.
import type { Ctest } from '../ctest/executable.js';
import type { ListedTest } from '../model/listedTest.js';
import { type Test, assignTestIds } from '../model/tests.js';
import type { Context } from '../process/context.js';
import { type PreparedSource, prepareFolder } from '../sources/index.js';
import type { Component, Setup } from './setup.js';

export interface LoadContext extends Context {
  /** Where a build's log is kept, for a command that has an output folder. */
  logFolder?: string;
}

interface PreparedPayload extends PreparedSource {
  /** Numbers tests of the same name, in the same way on every host. */
  identify: (listed: readonly ListedTest[]) => Test[];
}

export async function preparePayload(
  component: Component,
  { request, prefix, tier, arch, allocation, seed }: Setup,
  ctest: Ctest,
  context: LoadContext,
): Promise<PreparedPayload> {
  const prepared = await prepareFolder(
    {
      ...component,
      prefix,
      tier,
      arch,
      gpus: allocation.gpus,
      python: component.python?.file,
      ctest,
      listSeconds: request.listSeconds,
      seed,
      buildDir: request.settings.buildDir,
      buildConfig: request.buildConfig,
      logFolder: context.logFolder,
    },
    context,
  );
  return {
    ...prepared,
    identify: (listed) =>
      assignTestIds(component.name, listed, ...prepared.madeFolders, prefix ?? component.payload),
  };
}
