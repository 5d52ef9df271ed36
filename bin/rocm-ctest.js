#!/usr/bin/env node
// yargs asks for the working directory while it loads, and a CI job's clean-up may have removed that.
try {
  process.cwd();
} catch {
  console.error('rocm-ctest: error: the working directory no longer exists. Change to another.');
  process.exit(3);
}

const { main } = await import('../dist/bundle/main.js');
process.exitCode = await main();
