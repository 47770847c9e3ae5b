import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openSession } from '../support/session.ts';
import { masking, SAAS } from './support.ts';

const { path } = masking();

test('the engine suggests, previews choices, and writes the rules and the copy', async () => {
  const session = await openSession(SAAS);
  onTestFinished(() => session.close());
  const columns = await session.call('mask.suggest', null);
  expect(columns.find(({ name }) => name === 'users.born')).toMatchObject({
    mask: 'date_shift',
    fitting: ['date_shift', 'erase', 'keep'],
  });

  const choices = { 'tenants.name': 'lorem', 'users.phone': null, largeObjects: 'keep' };
  const preview = await session.call('mask.preview', choices);
  expect(preview['comments.body'].after).toMatch(/^Ping \w+\.\w{8}@example\.com\nthanks$/);
  expect(['tenants.name' in preview, 'users.phone' in preview]).toEqual([true, false]);
  await expect(session.call('mask.preview', { 'users.email': 'erase' })).rejects.toThrow(
    /^erase cannot mask/,
  );
  await expect(session.call('mask.preview', { 'users.email': 'a\nstrict: true' })).rejects.toThrow(
    'does not suit',
  );

  const rules = String(await session.output('mask.rules', choices));
  expect(rules).toMatch(/# users\.phone: copy.* {2}tenants\.name: lorem.*largeObjects: keep/s);
  const write = (target) =>
    session.peer.call('mask.write', { rules, secret: 's', path: target, protect: [] });
  expect(await write(path('copy.dump'))).toContain('The copy has 7,572 rows, with 10 columns masked.');
  expect(existsSync(path('copy.dump'))).toBe(true);
});
