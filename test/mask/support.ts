import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';

export const SAAS = corpusPath('saas/saas.dump');

export const SAAS_RULES = `version: 1
columns:
  users.email: email
  users.last_name: last_name
  users.phone: phone
  users.profile: { paths: { $.address.street: street } }
  comments.body: scrub
  api_tokens.token: hash
largeObjects: erase
`;

export const SAAS_SUBSET = `subset:
  start: [{ table: tenants, where: id in (3, 4) }]
  whole: [schema_migrations, feature_flags]
  keys:
    - { from: api_tokens.user_id, to: users.id }
    - { from: comments.commentable_id, to: tasks.id, when: commentable_type = 'Task' }
  noFollow: [tenants.referred_by]
`;

/** A folder for the file's tests, and a way to run `mask` with rules that are given as text. */
export function masking() {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-mask-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  vi.stubEnv('DUMPSCOPE_MASK_SECRET', 'correct horse');
  const path = (name) => join(folder, name);
  const save = (name, content) => (writeFileSync(path(name), content), path(name));
  const mask = (dump, rules, ...args) => cli('mask', dump, '--rules', save('rules.yml', rules), ...args);
  return { folder, path, save, mask };
}
