import { mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { accessibilityProblems } from '../support/accessibility.ts';
import { Editor } from '../support/editor.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithEditor, describeWithPostgres } from '../support/tools.ts';

/** A folder to keep screenshots in, for whoever changes these flows. */
const SHOTS = process.env.DUMPSCOPE_SCREENSHOTS;
const SCHEMA = `
  CREATE TABLE users (id int PRIMARY KEY, name text, phone text);
  CREATE TABLE posts (id int PRIMARY KEY, author int REFERENCES users ON DELETE CASCADE, editor int REFERENCES users ON DELETE SET NULL);
  CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name = upper(NEW.name); RETURN NEW; END';
  INSERT INTO users VALUES (1, 'Ann', '+1'), (2, 'Bob', NULL), (3, 'Cy', '+3'), (4, 'Di', '+4');
  INSERT INTO posts VALUES (1, 3, 1), (2, 3, 3), (3, 1, 3);
  CREATE TRIGGER shout BEFORE INSERT ON users FOR EACH ROW EXECUTE FUNCTION shout();`;

describeWithPostgres('with a live database', () =>
  describeWithEditor('Undo and Row History', () => {
    let editor: Editor;
    let pg: Postgres;
    let live: string;
    const view = () => editor.webview.locator('#panel-data');
    const widget = () => editor.page.locator('.quick-input-widget');
    const prompt = () => expect.poll(() => widget().innerText());
    const choose = (label: string) =>
      widget().locator('.monaco-list-row', { hasText: label }).first().click();
    /** Both count from 1. */
    const cell = (row: number, column: number) =>
      view().locator(`[aria-rowindex="${row + 1}"] [aria-colindex="${column + 1}"]`);
    const shot = (name: string) => SHOTS && editor.screenshot(join(SHOTS, `undo-${name}.png`));
    const users = () =>
      pg.psql(live, "SELECT string_agg(concat(id, name, phone), ' ' ORDER BY id) FROM users");
    const posts = () =>
      pg.psql(live, "SELECT string_agg(concat(id, author, editor), ' ' ORDER BY id) FROM posts");

    /** Takes the script from the clipboard, and runs it in a fresh copy of the damaged database. */
    async function copyAndRun(form: string) {
      await editor.page.evaluate(() => navigator.clipboard.writeText(''));
      await choose(form);
      await choose('Copy to the Clipboard');
      await expect.poll(() => editor.clipboard()).toMatch(/(COMMIT|ROLLBACK);\s*$/);
      pg.run('createdb', ['-T', 'postgres', (live = `${live ?? 'live'}_`)]);
      pg.psql(live, await editor.clipboard());
      await editor.runCommand('Notifications: Clear All Notifications');
    }

    beforeAll(async () => {
      if (SHOTS) mkdirSync(SHOTS, { recursive: true });
      pg = new Postgres();
      const after = (sql: string) => (pg.psql('postgres', sql), pg.dump('postgres', '-Fc'));
      const first = after(SCHEMA);
      const contents = {
        'night-1.dump': first,
        'night-2.dump': after("UPDATE users SET name = 'Cyrus', phone = '+33' WHERE id = 3"),
        'night-3.dump': first.subarray(0, 100),
        'night-4.dump': after("UPDATE users SET phone = '000'; DELETE FROM users WHERE id = 3"),
      };
      pg.psql('postgres', "UPDATE users SET phone = '+new' WHERE id = 2");
      editor = await Editor.start({ contents });
      Object.keys(contents).forEach((name, at) => utimesSync(join(editor.folder, name), at + 1, at + 1));
      await editor.openFile('night-2.dump');
      await editor.webview.getByRole('tab', { name: 'Compare' }).waitFor();
      await editor.runCommand('Dumpscope: Go to Object');
      await editor.pick('users', 'public.users');
      await cell(1, 1).waitFor();
    });
    afterAll(async () => {
      pg?.stop();
      await editor?.stop();
    });

    it('puts back the selected cells, where they still hold the bad value', async () => {
      await cell(1, 3).click();
      await view().getByRole('grid').press('Shift+ArrowDown');
      await editor.contextMenu(cell(1, 3), 'Undo…');
      await prompt().toContain('Put back phone');
      await shot('incident');
      await choose('Put back phone');
      await prompt().toContain('a live row must still meet');
      await editor.answer("phone = '000");
      await prompt().toContain('is not one condition');
      await editor.answer("phone = '000'");
      await prompt().toMatch(/public\.users\s*2 chosen/);
      await copyAndRun('One transaction');
      expect(users()).toBe('1Ann+1 2Bob+new 4Di000');
    });

    it('puts back a selected row with all that its DELETE took, after a preview of the counts', async () => {
      // The UPDATE has moved this row to the end.
      await cell(4, 1).click();
      await view().getByRole('button', { name: 'Undo…' }).click();
      await choose('A DELETE');
      await prompt().toMatch(
        /shout on public\.users.*public\.users\s*1 chosen.*public\.posts\s*2 by cascade, 1 with a link/s,
      );
      await shot('preview');
      await copyAndRun('Script Without Triggers');
      expect([users(), posts()]).toEqual(['1Ann000 2Bob+new 3Cyrus+33 4Di000', '131 233 313']);
    });

    it('starts from a table in the tree, and writes a dry run', async () => {
      await editor.contextMenu(editor.treeItem('users'), 'Undo…');
      await prompt().toContain('Which rows did');
      await editor.answer('id > 2');
      await choose('A DELETE');
      await prompt().toMatch(/public\.users\s*2 chosen/);
      await copyAndRun('Dry Run With Triggers');
      expect(users()).toBe('1Ann000 2Bob+new 4Di000');
    });

    it('shows the history of a row as a timeline', async () => {
      await editor.contextMenu(cell(4, 2), 'Row History…');
      await prompt().toMatch(/History of id = 3.*night-4\.dump/s);
      await shot('dumps');
      await widget().getByRole('button', { name: 'OK' }).click();
      const steps = editor.webview.locator('.timeline-step');
      await expect
        .poll(() => steps.locator('strong').allTextContents())
        .toEqual(['First seen', 'Changed', 'Unknown', 'Removed']);
      expect(await steps.nth(1).innerText()).toMatch(
        /night-2\.dump.*this dump\s*name\s*Cy\s*→\s*Cyrus\s*phone\s*\+3\s*→\s*\+33/s,
      );
      await steps.first().locator('summary').click();
      for (const theme of ['light', 'dark'] as const) {
        await editor.setTheme(theme);
        await shot(`timeline-${theme}`);
        expect.soft(await accessibilityProblems(editor.webview), theme).toEqual([]);
      }
    });

    it('undoes the differences of a comparison, but no newer change', async () => {
      await editor.runCommand('Dumpscope: Compare Dump With');
      await editor.page.getByPlaceholder('The earlier dump').waitFor();
      await editor.pick('night-4.dump');
      const compare = editor.webview.locator('.compare');
      await compare.getByRole('treeitem').filter({ hasText: 'public.users' }).click();
      await compare.locator('.line-new.differs', { hasText: '000' }).first().waitFor();
      const start = async (rows: string) => {
        await compare.getByRole('button', { name: 'Undo…' }).click();
        await choose(rows);
      };
      await start('All Differences');
      await prompt().toContain('Put back 1 removed row');
      await shot('compare');
      await choose('Put back phone');
      await copyAndRun('One transaction');
      expect(users()).toBe('1Ann+1 2Bob+new 4Di+4');

      await start('All Differences');
      await choose('A DELETE');
      await copyAndRun('Script Without Triggers');
      expect([users(), posts()]).toEqual(['1Ann000 2Bob+new 3Cyrus+33 4Di000', '131 233 313']);

      await compare.locator('.line-new.differs').last().click();
      await start('The Selected Rows');
      await choose('Put back phone');
      await copyAndRun('One transaction');
      expect(users()).toBe('1Ann000 2Bob+new 4Di+4');
    });
  }),
);
