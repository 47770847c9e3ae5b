// What VS Code shows of the README and the changelog. That page keeps only web addresses, for links and pictures
// alike, so with no repository it leaves both to the manual in the package.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const LOCAL_PICTURE = /!\[[^\]]*\]\((?!\w+:)[^)]+\)/;
const LOCAL_LINK = /\[([^\]]*)\]\((?!\w+:|#)[^)]+\)/g;
const START = `Click a \`.dump\` file in the Explorer, or run **Dumpscope: Open Sample Dump**.

For pictures and the manual, run **Dumpscope: Open Manual**.`;
/** From the README's first picture to its first heading: how to build what the reader of this page has. */
const SET_UP = /^!\[[^]*?(?=\n\n## )/m;
/** Without its links, this table leads nowhere. */
const LIST_OF_PAGES = /^## Documentation\n\n(\|.*\n)+\n/m;

/** Rewrites both pages in the folder that is about to be packaged. */
export function writePages(stage) {
  for (const path of ['README.md', 'CHANGELOG.md'].map((name) => join(stage, name))) {
    const blocks = readFileSync(path, 'utf8').replace(SET_UP, START).replace(LIST_OF_PAGES, '').split('\n\n');
    const page = blocks.filter((block) => !LOCAL_PICTURE.test(block)).join('\n\n');
    writeFileSync(path, page.replace(LOCAL_LINK, '$1'));
  }
}

/** VS Code's preview loads no picture from above the folder of a page that is outside the workspace. */
export function movePicturesToManual(stage) {
  renameSync(join(stage, 'media/screenshots'), join(stage, 'docs/screenshots'));
  const page = join(stage, 'docs/editor.md');
  writeFileSync(page, readFileSync(page, 'utf8').replaceAll('../media/screenshots/', 'screenshots/'));
}
