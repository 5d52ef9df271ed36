// Makes `npm install --global <git URL>` work. It runs before the build, when no dependency may be installed yet.
//
// npm prepares a git dependency by running `npm install` in a temporary clone, and that command inherits --global.
// So it installs no build tools, and replaces the package's global folder with a link to the clone, which is about to
// be deleted. Whatever was unpacked into that folder is lost too. That is why package.json bundles one small
// dependency: npm unpacks a package that has a bundle before its other dependencies, and not at the same time.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;
// Only that inner `npm install` has this variable. The link that `npm link` makes to a working copy has to stay.
const isTemporaryClone = env._PACOTE_NO_PREPARE_ !== undefined;

if (isTemporaryClone && !existsSync('node_modules/typescript')) {
  const folder = join(env.npm_config_global_prefix, 'lib/node_modules', env.npm_package_name);
  const isLink = lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && realpathSync(folder) === realpathSync('.')) {
    unlinkSync(folder);
    mkdirSync(folder);
  }
  // Without --ignore-scripts, this would run the build once more.
  const flags = ['--global=false', '--location=project', '--include=dev', '--ignore-scripts'];
  execFileSync(process.execPath, [env.npm_execpath, 'ci', ...flags], { stdio: 'inherit' });
}
