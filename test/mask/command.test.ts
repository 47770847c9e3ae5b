import { Ajv } from 'ajv';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { MASK_NAMES, parseRules } from '../../src/core/features/mask/rules.ts';
import { open } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { masking, SAAS, SAAS_RULES, SAAS_SUBSET } from './support.ts';

const ROOT = join(import.meta.dirname, '../..');
const { folder, path, save, mask } = masking();
const withRule = (line) => `version: 1\ncolumns:\n  ${line}\n`;

describe('dumpscope mask', () => {
  test('fails and leaves no file without the rule for free text', async () => {
    const rules = SAAS_RULES.replace('  comments.body: scrub\n', '');
    const { status, stderr } = await mask(SAAS, rules, '-f', path('leak.dump'));
    expect([status, existsSync(path('leak.dump'))]).toEqual([1, false]);
    expect(stderr).toContain('public.comments.body: 150 values');
    expect(stderr).not.toContain('@');
    expect(stderr).toMatch(/Give each column scrub.* with keep\.$/m);
  });

  test('refuses to read both the dump and the rules from standard input', async () => {
    const { status, stderr } = await cli('mask', '-', '--rules', '-');
    expect([status, stderr]).toEqual([2, expect.stringContaining('cannot both come from standard input')]);
  });

  test('gives the masks that it always has for a secret, and others without one', async () => {
    const dump = save(
      'one.sql',
      `CREATE TABLE t (a text, b text, c text, d text, e text, f text, g date, h int, i text, j text);
COPY t FROM stdin;\nAnn@site.test\tann@SITE.test\tAnn Lee\t+1 555-010-0001\t1 High St\t192.0.2.7\t2020-02-29\t1000\ttok_12345678\tSome words here\n\\.\n`,
    );
    const masks = ['email', 'email', 'name', 'phone', 'street', 'ip', 'date_shift', 'noise', 'hash', 'lorem'];
    const rules = withRule(masks.map((name, at) => `t.${'abcdefghij'[at]}: ${name}`).join('\n  '));
    const rowOf = ({ stdout }) => /FROM stdin;\n(.*)/.exec(stdout)[1].split('\t');
    const keyed = await mask(dump, rules);
    // A change here, as by a new word list, breaks the joins between users' copies of different nights.
    expect(rowOf(keyed)).toMatchInlineSnapshot(`
      [
        "kyla.gbww94uc@example.com",
        "kyla.gbww94uc@example.com",
        "London King",
        "+1 970-823-2287",
        "761 Hoeger Glens",
        "10.58.48.140",
        "2020-03-29",
        "1071",
        "da812eb91f66f0fbea8b10b40bc75435",
        "Dolores velit pax",
      ]
    `);
    expect(keyed.stdout + keyed.stderr).not.toMatch(/correct horse|random secret/);

    vi.stubEnv('DUMPSCOPE_MASK_SECRET', '');
    const [first, second] = [await mask(dump, rules), await mask(dump, rules)];
    vi.stubEnv('DUMPSCOPE_MASK_SECRET', 'correct horse');
    expect(first.stderr).toContain('random secret');
    expect(rowOf(first)[0]).not.toBe(rowOf(second)[0]);
  });

  test.each([
    ['users.mail: email', 'public.users has no column "mail"'],
    ['people.email: email', 'no table "people"'],
    ['users.born: email', 'its type is date'],
    ['users.email: emial', '"emial" is not a mask'],
    ['events.occurred_at: date_shift', 'partition key'],
    ['users.full_name: name', 'generated column'],
    ['user_directory.email: email', 'is a view'],
    ['users.email: { constant: a@b }', 'it is unique'],
    ['users.created_at: erase', 'may not be NULL'],
    ['tasks.priority: { constant: high! }', 'is not a value of'],
    ['tasks.assignee_id: hash', 'would no longer match'],
    ['users.profile: { paths: { address: street } }', 'is not a path'],
  ])('refuses %s with its line', async (rule, message) => {
    const { status, stdout, stderr } = await mask(SAAS, withRule(rule));
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain('Line 3 of the rules');
    expect(stderr).toContain(message);
  });

  test.each([
    ['start: { table: tenants, where: id = 99 }', 'No row matches'],
    ['start: { table: tenants, where: id = seven }', 'is not a value of id'],
    ['keys: { from: comments.user_id, to: users.nr }', 'no column "nr"'],
    ['noFollow: users.email', 'No foreign key'],
    ['begin: tenants', 'is not one of'],
  ])('refuses the subset %s with its line', async (rule, message) => {
    expect((await mask(SAAS, `version: 1\nsubset:\n  ${rule}`)).stderr).toMatch(
      new RegExp(`Line 3 of the rules: .*${message}`),
    );
  });

  test('lets PostgreSQL evaluate a condition, but not store rows for it', async () => {
    const from = (where) => mask(SAAS, `version: 1\nsubset:\n  start: [{ table: tenants, where: ${where} }]`);
    expect((await from("lower(name) in ('acme', 'a, b')")).stdout).toContain('Acme');
    expect((await from('id in (select tenant_id from users)')).stderr).toContain('stored on the disk');
  });

  test('paths reach through arrays and to any depth, and one that finds nothing is named', async () => {
    const json = '{"kin": [{"a": 1}, {"a": 2, "b": {"c": [{"d": "x"}]}}], "a": 3, "e": null}';
    const dump = save('three.sql', `CREATE TABLE t (doc json);\nCOPY t FROM stdin;\n${json}\n\\.\n`);
    const { stdout, stderr } = await mask(
      dump,
      withRule('t.doc: { paths: { $.kin.a: erase, $..d: { constant: y }, $.kim: name } }'),
    );
    expect(stdout).toContain(
      '{"kin": [{"a": null}, {"a": null, "b": {"c": [{"d": "y"}]}}], "a": 3, "e": null}',
    );
    expect(stderr.match(/The path.*/g)).toEqual(['The path $.kim in line 3 of the rules found no value.']);
  });

  test('a path is not named for finding nothing in a table without rows', async () => {
    const dump = save('empty.sql', 'CREATE TABLE t (doc json);\nCOPY t FROM stdin;\n\\.\n');
    const { status, stderr } = await mask(dump, withRule('t.doc: { paths: { $.kin: name } }'));
    expect([status, stderr]).toEqual([0, expect.not.stringContaining('The path')]);
  });

  test('scrub reaches an address in a link, and leaves the rest of the link as it is', async () => {
    const link = (address) => `See https://x.test/a%20b?to=${address}&next=%2Fh%C3%A9+%F0%9F%99%82 100%`;
    const row = ['Zoë+a@site.test', link('zo%C3%AB%2Ba%40Site.test')].join('\t');
    const dump = save('link.sql', `CREATE TABLE t (a text, b text);\nCOPY t FROM stdin;\n${row}\n\\.\n`);
    const { stdout } = await mask(dump, withRule('t.a: email\n  t.b: scrub'));
    const [address, text] = /FROM stdin;\n(.*)/.exec(stdout)[1].split('\t');
    expect(address).toMatch(/@example.com$/);
    expect(text).toBe(link(encodeURIComponent(address)));
  });

  test('strict rules name each column that has none', async () => {
    const { status, stderr } = await mask(SAAS, `strict: true\n${SAAS_RULES}`);
    expect(status).toBe(2);
    expect(stderr).toContain('public.users.first_name\n');
    expect(stderr).not.toMatch(/users\.email|events_rest/);
  });

  test('reads a pipe, and writes the same as from the file', async () => {
    const { stdout } = await mask(SAAS, SAAS_RULES + SAAS_SUBSET, '--restrict-key', 'k');
    const args = [
      join(ROOT, 'dist/cli.js'),
      'mask',
      '-',
      '--rules',
      path('rules.yml'),
      '--restrict-key',
      'k',
    ];
    const piped = spawnSync(process.execPath, args, { input: readFileSync(SAAS), encoding: 'utf8' });
    expect(piped.status, piped.stderr).toBe(0);
    expect(piped.stdout).toBe(stdout);
  });

  test('leaves out the passwords of roles in a pg_dumpall file', async () => {
    const all = readFileSync(corpusPath('plain/pg18-dumpall.sql'), 'latin1');
    const dump = save(
      'all.sql',
      Buffer.from(all.replace(/(?<=ALTER ROLE alice WITH .*);/, " PASSWORD 'SCRAM-hash';"), 'latin1'),
    );
    const { status, stdout, stderr } = await mask(dump, 'version: 1');
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(/ALTER ROLE alice WITH .* PASSWORD NULL;/);
    expect((await mask(dump, 'version: 1', '-f', path('all.dump'))).stderr).toContain(
      'An archive holds one database',
    );
  });

  test('refuses a script whose statements would bring in values of their own', async () => {
    const script =
      "CREATE TABLE t (a text);\nINSERT INTO t VALUES ('x');\nUPDATE t SET a = 'ann@site.test';\n";
    const { status, stderr } = await mask(save('seed.sql', script), withRule('t.a: email'));
    expect([status, stderr]).toEqual([2, expect.stringContaining('statements that change rows')]);
  });

  test('is in the library too', async () => {
    const dump = await open(SAAS, { cache: false });
    onTestFinished(() => dump.close());
    const { summary } = await dump.mask(path('library.dump'), {
      rules: await dump.suggestRules(),
      secret: 's',
    });
    expect(summary[0]).toBe('The copy has 7,572 rows, with 10 columns masked.');
    const leaky = dump.mask(path('leak.dump'), { rules: withRule('users.email: email') });
    await expect(leaky).rejects.toMatchObject({
      code: 'leak',
      details: { candidates: ['public.comments.body: 150 values'] },
    });
  });

  test('leaves no file when it is stopped while it writes', async () => {
    const dump = await open(SAAS, { cache: false });
    onTestFinished(() => dump.close());
    const stop = new AbortController();
    const onProgress = ({ task }) => task.includes('tasks') && stop.abort();
    const writing = dump.mask(path('stopped.dump'), { rules: SAAS_RULES, signal: stop.signal, onProgress });
    await expect(writing).rejects.toMatchObject({ code: 'cancelled' });
    expect(readdirSync(folder).filter((name) => name.includes('stopped'))).toEqual([]);
  });

  test('makes no copy of a damaged dump', async () => {
    const { status } = await mask(corpusPath('damaged/flip-gzip.dump'), 'version: 1', '-f', path('bad.dump'));
    expect([status, existsSync(path('bad.dump'))]).toEqual([1, false]);
  });
});

describe('the rules', () => {
  test('that are suggested erase the search words of a table of people', async () => {
    const dump = save(
      'words.sql',
      `CREATE TABLE people (last_name text, words tsvector NOT NULL);\nCOPY people FROM stdin;\nQuimby\t'quimby':1\n\\.\n`,
    );
    const { status, stdout } = await mask(dump, (await cli('mask', dump, '--suggest')).stdout);
    expect(status).toBe(0);
    expect(stdout).toMatch(/FROM stdin;\n\w+\t\n/);
    expect(stdout).not.toMatch(/quimby/i);
  });

  const schema = JSON.parse(readFileSync(join(ROOT, 'media/mask-rules.schema.json'), 'utf8'));
  const fitsSchema = (text) => new Ajv({ strict: false }).validate(schema, parse(text));

  test('that are suggested hold no real value, and work as they are', async () => {
    const { stdout } = await cli('mask', SAAS, '--suggest');
    const { columns, subset } = parse(stdout);
    expect(columns).toMatchObject({
      'users.email': 'email',
      'users.phone': 'phone',
      'users.born': 'date_shift',
      'users.last_ip': 'ip',
      'users.profile': { paths: { '$.address.street': 'street' } },
      'comments.body': 'scrub',
      'api_tokens.token': 'hash',
    });
    expect(subset.keys).toContainEqual({ from: 'api_tokens.user_id', to: 'users.id' });
    expect(subset.keys).toContainEqual({
      from: 'comments.commentable_id',
      to: 'tasks.id',
      when: "commentable_type = 'Task'",
    });
    expect(stdout).not.toMatch(/@|555|tok_|Smith|Main St/);
    expect(fitsSchema(stdout)).toBe(true);
    expect((await mask(SAAS, stdout.replace(/# (?=strict|\S+: copy)/g, ''))).status).toBe(0);
  });

  test('that are suggested go by values where names say nothing, and name no key that is data', async () => {
    const rows = ['ann', 'bob', 'cy'].map(
      (name) => `${name}@site.test\t{"${name}": {"email": "${name}@home.test"}}\tsee ${name}@site.test\n`,
    );
    const dump = save(
      'two.sql',
      `CREATE TABLE t (a text, b jsonb, c text);\nCOPY t FROM stdin;\n${rows.join('')}\\.\n`,
    );
    expect(parse((await cli('mask', dump, '--suggest')).stdout).columns).toEqual({
      't.a': 'email',
      't.b': { paths: { '$.*.email': 'email', $: 'scrub' } },
      't.c': 'scrub',
    });
  });

  test('that are suggested know an address in any script, and the name beside it', async () => {
    const rows = ['ann', 'bob'].map(
      (name) =>
        `${name}@münchen.test\t{"email": "${name}@home.test", "name": "${name}", "plan": {"name": "Pro"}}\n`,
    );
    const dump = save(
      'umlaut.sql',
      `CREATE TABLE t (a text, b jsonb);\nCOPY t FROM stdin;\n${rows.join('')}\\.\n`,
    );
    expect(parse((await cli('mask', dump, '--suggest')).stdout).columns).toEqual({
      't.a': 'email',
      't.b': { paths: { '$.email': 'email', '$.name': 'name', $: 'scrub' } },
    });
  });

  test.each([
    [withRule('a.b: { noise: 0.5 }'), true],
    [withRule('a.b: { constant: 1 }'), true],
    [withRule('a.b: { noise: 2 }'), false],
    [withRule('a.b: { noise: 0.5, constant: 1 }'), false],
    [withRule('a.b: blur'), false],
    ['version: 2', false],
    ['version: 1\ncolums: {}', false],
    ['version: 1\nsubset: { start: [{ where: a }] }', false],
  ])('schema and parser agree on %j', (text, isValid) => {
    expect(fitsSchema(text)).toBe(isValid);
    if (isValid) parseRules(text);
    else expect(() => parseRules(text)).toThrow(/^Line/);
    expect(schema.definitions.mask.anyOf[0].enum).toEqual(MASK_NAMES);
  });

  test.each([
    'id in (2, 4)',
    "(a, b) in ((1, 'x, y}'), (2, ')'))",
    "tags && '{a,b}' and n = any(array[1, 2])",
    "t::date > '2020-01-01 10:00'",
  ])('take %s inside braces without quotes', (where) => {
    for (const start of [
      `[{ table: t, where: ${where} }]`,
      `{where: ${where}, table: t}`,
      `\n    - table: t\n      where: ${where}`,
    ])
      expect(parseRules(`version: 1\nsubset:\n  start: ${start}`).subset.start).toMatchObject([
        { name: 't', where: [where] },
      ]);
  });
});
