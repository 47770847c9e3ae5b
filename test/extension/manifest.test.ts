import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MANIFEST, ROOT } from '../../scripts/lib/paths.js';

const { commands, menus, keybindings, walkthroughs } = MANIFEST.contributes;

it('puts only declared commands in menus, keys and the walkthrough', () => {
  const declared = commands.map(({ command }) => command);
  const linked = JSON.stringify(walkthroughs).match(/(?<=\(command:)[\w.]+/g);
  const bound = [...Object.values(menus).flat(), ...keybindings].flatMap(({ command }) => command ?? []);
  expect([...bound, ...linked].filter((command) => !declared.includes(command))).toEqual([]);
});

it('names only files that exist', () => {
  const files = [MANIFEST.icon, ...walkthroughs[0].steps.map(({ media }) => media.markdown)];
  expect(files.filter((file) => !existsSync(join(ROOT, file)))).toEqual([]);
});
