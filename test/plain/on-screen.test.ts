import { expect, test } from 'vitest';
import { onScreen } from '../../src/cli/script-on-screen.ts';
import { drain } from '../support/corpus.ts';

test('a script on a terminal has no passwords and no control characters, wherever its pieces end', async () => {
  const script = Buffer.from(
    `COPY t FROM stdin;\r\nit's\té\x1b[2J\u009b\n\\.\nALTER ROLE a PASSWORD 'md5hush';\n` +
      `CREATE USER MAPPING FOR a SERVER s OPTIONS (\n    password 'hush'\n);`,
  );
  for (const step of [1, 7, 1000]) {
    async function* pieces() {
      for (let at = 0; at < script.length; at += step) yield script.subarray(at, at + step);
    }
    expect((await drain(onScreen(pieces()))).toString()).toBe(
      `COPY t FROM stdin;\nit's\té\\x1b[2J\\x9b\n\\.\nALTER ROLE a PASSWORD '********';\n` +
        `CREATE USER MAPPING FOR a SERVER s OPTIONS (\n    password '********'\n);`,
    );
  }
});
