import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ROOT } from './paths.js';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

/** For what is compiled into the embedded PostgreSQL, whose packages give only their own licence. */
const COMPILED_IN = resolve(ROOT, 'licenses');

/** The licences of the npm packages that the given source files belong to, and of the embedded PostgreSQL. */
export function thirdPartyNotices(sources) {
  const folders = new Set(sources.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const notices = [...new Set([...folders].map((folder) => notice(resolve(ROOT, folder))))].sort();
  const read = (name) => readFileSync(resolve(COMPILED_IN, name), 'utf8').trim();
  const compiledIn = readdirSync(COMPILED_IN)
    .filter((name) => name !== 'README.txt')
    .sort()
    .map((name) => `${name.replace(/\.txt$/, '')}\n\n${read(name)}`);
  const introduction =
    'Dumpscope contains code from the packages below. DuckDB is not bundled with them: its packages, in\n' +
    'node_modules, carry their own licences.';
  return `${[introduction, read('README.txt'), ...notices, ...compiledIn].join(`\n\n${'-'.repeat(100)}\n\n`)}\n`;
}

function notice(folder) {
  const read = (name) => readFileSync(resolve(folder, name), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map(read);
  const byline = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version} (${license})${byline}`, ...texts].join('\n\n');
}
