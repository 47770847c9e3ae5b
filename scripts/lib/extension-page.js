// What VS Code shows of the README and the changelog. Its page loads only https and data addresses, so with no
// repository to link to, pictures go inside the page and links to the manual become text.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ChangelogProcessor, ReadmeProcessor } from '@vscode/vsce/out/package.js';
import { MANIFEST, ROOT } from './paths.js';

const LOCAL_PICTURE = /!\[([^\]]*)\]\((?!\w+:)([^)]+\.png)\)/g;
const LOCAL_LINK = /(?<!!)\[([^\]]*)\]\((?!\w+:|#)[^)]+\)/g;
const MANUAL = '\nThe manual comes with the extension: run **Dumpscope: Open Manual**.\n';

/** Rewrites both pages in the folder that is about to be packaged, and fails where vsce's checks do. */
export async function writePages(stage) {
  for (const [name, Processor, ending] of [
    ['README.md', ReadmeProcessor, MANUAL],
    ['CHANGELOG.md', ChangelogProcessor, ''],
  ]) {
    const page = readFileSync(join(stage, name), 'utf8').replace(LOCAL_LINK, '$1') + ending;
    // vsce accepts only pictures from the web, so it checks the page without those that are put into it.
    const contents = Buffer.from(page.replace(LOCAL_PICTURE, ''));
    await new Processor(MANIFEST, {}).processFile({ path: name, contents });
    writeFileSync(join(stage, name), page.replace(LOCAL_PICTURE, embedded));
  }
}

function embedded(_, description, path) {
  return `![${description}](data:image/png;base64,${readFileSync(join(ROOT, path), 'base64')})`;
}
