import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const filesIn = (folder: string, ending: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => ending.test(name))
    .map((name) => join(folder, name));

const prose = (page: string) => readFileSync(page, 'utf8').replace(/^```[^]*?^```/gm, '');

/** The anchors that GitHub and VS Code make of a page's headings. */
const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function resolves(from: string, link: string) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(from), path) : from;
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

it('every link in the manual leads to a file, and to a heading in it', () => {
  const pages = [
    'README.md',
    'CHANGELOG.md',
    ...['docs', 'media', 'test'].flatMap((name) => filesIn(name, /\.md$/)),
  ];
  const links = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?![a-z]+:)([^)]+)\)/g)].map(([, link = '']) => ({ page, link })),
  );
  expect(links.length).toBeGreaterThan(30);
  expect(links.filter(({ page, link }) => !resolves(page, link))).toEqual([]);
});
