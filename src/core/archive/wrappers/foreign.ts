import { fromUtf8, toRaw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { SIGNATURES } from '../../codec/sniff.ts';

const DUMP_AGAIN = 'Make the dump again with pg_dump -f FILE.';
const unpackWith = (command: string): string => `Unpack it with ${command}, and open the result.`;
const decryptWith = (command: string): string => `Decrypt it with ${command}, and open the result.`;

/* eslint-disable no-control-regex -- magics are bytes */
/** Each with what the file is, and what to do. Text is matched by its first lines, or by what only that dialect writes. */
const KINDS: readonly [pattern: RegExp, what: string, hint: string][] = [
  [
    /^version https:\/\/(git-lfs|hawser)\./,
    'a Git LFS pointer, not the file that it points to',
    'Run "git lfs pull" in the repository.',
  ],
  [/^SQLite format 3\0/, 'an SQLite database', 'Open it with sqlite3.'],
  [/^PRAGMA foreign_keys\s*=/im, 'an SQLite dump', 'Load it with sqlite3.'],
  [
    /^-- (MySQL|MariaDB) dump|^-- phpMyAdmin SQL Dump|^-- Adminer \S+ (MySQL|MariaDB)|^\/\*M?!\d{5,6}[ \\]|^\) ?ENGINE ?= ?(InnoDB|MyISAM)|^CREATE TABLE (IF NOT EXISTS )?`/im,
    'a MySQL or MariaDB dump',
    'Load it with mysql, or convert it with pgloader.',
  ],
  [/^(TAPE\0\0\x03\0|MSSQLBAK)/, 'a SQL Server backup', 'Restore it with SQL Server.'],
  [/^(SET ANSI_NULLS ON|USE \[|CREATE TABLE \[)/im, 'a SQL Server script', 'Run it with sqlcmd.'],
  [/^[^]{0,3}EXPORT:V\d\d/, 'an Oracle export', 'Import it with imp.'],
  [
    /^[^]{0,600}\0[^]{0,600}"SYS_EXPORT_|^[^]{0,1200}\0[^]{0,1200}\d\d\.\d\d\.\d\d\.\d\d\.\d\d[^]*<\?xml/,
    'an Oracle Data Pump export',
    'Import it with impdp.',
  ],
  [/^\x6d\xe2\x99\x81/, 'a MongoDB archive', 'Restore it with mongorestore.'],
  [/^REDIS\d{4}/, 'a Redis snapshot', 'Load it with redis-server.'],
  [
    /^PGCOPY\n\xff/,
    'the binary output of COPY, which holds one table and no names',
    'Load it with COPY ... FROM ... (FORMAT binary).',
  ],
  [
    /^(Salted__|U2FsdGVkX1)/,
    'encrypted with openssl',
    "Name the command that decrypts it, such as --via 'openssl enc -d -aes-256-cbc -pbkdf2 -pass file:KEY'.",
  ],
  // These open as a whole dump, but not as one file of a directory dump.
  [SIGNATURES.age, 'encrypted with age', decryptWith('age --decrypt')],
  [SIGNATURES.gpg, 'encrypted with gpg', decryptWith('gpg --decrypt')],
  [SIGNATURES.bzip2, 'compressed with bzip2', unpackWith('bzip2 -dk')],
  [SIGNATURES.xz, 'compressed with xz', unpackWith('xz -dk')],
  [/^7z\xbc\xaf\x27\x1c/, 'a 7-Zip archive', unpackWith('7z x')],
  [/^Rar!\x1a\x07/, 'a RAR archive', unpackWith('unrar x')],
  [/^(\xff\xfe\0\0|\0\0\xfe\xff)/, 'text in UTF-32', 'Save it as UTF-8.'],
  [/^(\x7fELF|MDMP|PAGEDU)/, 'a program or its memory dump', 'Open it with a debugger.'],
  [
    /^(\xef\xbb\xbf)?\s*(<!--[^]*?-->\s*)?<(!doctype html|html|head|body)/i,
    'an HTML page, saved in place of the dump',
    'Download the file again, from its raw address and signed in.',
  ],
  [
    /^<\?xml[^>]*>\s*<Error>/,
    'an error page from a storage service, saved in place of the dump',
    'Open it as text to read the error, and download the file again.',
  ],
];
/* eslint-enable no-control-regex */

const ERROR_LINE =
  /^(pg_dump(all)?(\.exe)? ?:|.*\b(error|fatal|not found|not recognized|denied|not a tty|no such|password)\b).*/im;

/** Names a file that is known to be something else. */
export function foreignKind(head: Uint8Array): DumpError | undefined {
  const raw = toRaw(head, 0, 16_384);
  // The rows of a real dump can hold anything.
  if (/^-- PostgreSQL database (cluster )?dump/m.test(raw)) return undefined;
  const [, what, hint] = KINDS.find(([pattern]) => pattern.test(raw)) ?? [];
  return what ? new DumpError('not-a-dump', `This file is ${what}.`, { hint }) : undefined;
}

/** The refusal for a file that nothing has claimed. */
export function unknownKind(head: Uint8Array): DumpError {
  const what = head.includes(0)
    ? 'Its first bytes match no known format: it may be encrypted, or a later part of a split file.'
    : 'It is text, but not SQL.';
  return failedCopyKind(head) ?? new DumpError('not-a-dump', `This is not a PostgreSQL dump. ${what}`);
}

function failedCopyKind(head: Uint8Array): DumpError | undefined {
  if (head.length === 0) {
    return new DumpError('not-a-dump', 'The file is empty.', {
      hint: 'pg_dump probably failed before it wrote anything.',
    });
  }
  if (head.every((byte) => byte === 0)) {
    return new DumpError(
      'not-a-dump',
      'The file starts with nothing but zeros, like an unfinished download.',
      { hint: 'Copy it again.' },
    );
  }
  const message = head.includes(0) ? undefined : ERROR_LINE.exec(fromUtf8(head, 0, 1024))?.[0];
  if (message) {
    return new DumpError(
      'not-a-dump',
      `This file is an error message, saved in place of the dump: ${message.slice(0, 200)}`,
      { hint: DUMP_AGAIN },
    );
  }
  return undefined;
}

/** Says what stands in the place of a binary dump, or of a binary file of a directory dump. */
export function kindInPlaceOfBinary(head: Uint8Array): DumpError | undefined {
  const text = toRaw(head, 0, 16).replaceAll('\0', '');
  if (text.startsWith('PGDMP')) return toRaw(head).includes('\xef\xbf\xbd') ? ruinedAsUtf8() : undefined;
  // eslint-disable-next-line no-control-regex -- gzip's magic
  if (/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)(PGDMP|\x1f)/.test(text)) return ruinedByPowerShell();
  return text.startsWith('\x1f\xef\xbf\xbd') ? ruinedAsUtf8() : (foreignKind(head) ?? failedCopyKind(head));
}

export function ruinedByPowerShell(): DumpError {
  return new DumpError(
    'corrupt',
    'This binary dump was saved as text, as ">" does in Windows PowerShell. That loses bytes, and cannot be undone.',
    {
      hint: DUMP_AGAIN,
    },
  );
}

export function ruinedAsUtf8(): DumpError {
  return new DumpError(
    'corrupt',
    'This binary dump was read as UTF-8 text and saved again. That replaced bytes, and cannot be undone.',
    {
      hint: `Copy the original again as binary. Or: ${DUMP_AGAIN}`,
    },
  );
}

const DATA_DIRECTORY_FILE = /(^|\/)(backup_label|backup_manifest|PG_VERSION|global\/pg_control)$/;

export function baseBackupKind(names: readonly string[]): DumpError | undefined {
  if (!names.some((name) => DATA_DIRECTORY_FILE.test(name))) return undefined;
  return new DumpError(
    'not-a-dump',
    "This is a physical backup of a server's files, as pg_basebackup makes, not a dump.",
    {
      hint: 'Unpack it, start a PostgreSQL server of the same major version on it, and run pg_dump there.',
    },
  );
}
