import type { Entry } from '../archive/entry.ts';
import { fromRaw, KiB, type Raw } from '../base/bytes.ts';
import { decodeRaw, encodeRaw, type Encoding } from '../base/encoding.ts';
import { quoteLiteral, quoteName } from '../base/quoting.ts';
import type { ScriptOptions } from './options.ts';

export const TRANSACTION_TIMEOUT_SINCE = 17;

/** What the setting entries at the top of a TOC say. */
export interface DumpSettings {
  encoding: Encoding;
  /** As the dump declares it. */
  encodingName: string;
  standardStrings: boolean;
  /** Absent in old dumps, whose SQL has bare names and needs a path set for each entry. */
  searchPath: Raw | undefined;
}

export function settingsOf(entries: readonly Entry[], encoding: Encoding): DumpSettings {
  const sqlOf = (type: string): Raw | undefined =>
    entries.find((entry) => entry.type === type)?.raw('sql') ?? undefined;
  const valueOf = (type: string): string | undefined => /'([\w-]*)'/.exec(sqlOf(type) ?? '')?.[1];
  return {
    encoding,
    encodingName: valueOf('ENCODING')?.replace(/^UNICODE$/, 'UTF8') ?? 'SQL_ASCII',
    standardStrings: valueOf('STDSTRINGS') === 'on',
    searchPath: sqlOf('SEARCHPATH'),
  };
}

/** Gathers the text of a script, and tracks the state of the session that will run it, so as not to repeat a `SET`. */
export class RestoreSession {
  private text: Raw = '';
  private readonly current = new Map<string, Raw>();
  private actions = 0;

  constructor(
    readonly settings: DumpSettings,
    private readonly options: ScriptOptions,
  ) {}

  /** Whether there is enough text to be worth a write. */
  get full(): boolean {
    return this.text.length >= 64 * KiB;
  }

  write(text: Raw): void {
    this.text += text;
  }

  take(): Uint8Array {
    const bytes = fromRaw(this.text);
    this.text = '';
    return bytes;
  }

  writeOpening(): void {
    this.write(`--\n-- PostgreSQL database dump\n--\n\n\\restrict ${this.options.restrictKey}\n\n`);
  }

  /** `remark` stands between the end of the last transaction and the closing line. */
  writeClosing(remark = ''): void {
    const { singleTransaction, transactionSize, restrictKey } = this.options;
    if (singleTransaction || transactionSize) this.write('COMMIT;\n\n');
    this.write(`${remark}--\n-- PostgreSQL database dump complete\n--\n\n\\unrestrict ${restrictKey}\n\n`);
  }

  /** Lets psql run a backslash command of ours. */
  writeCommand(command: Raw): void {
    const { restrictKey } = this.options;
    this.write(`\\unrestrict ${restrictKey}\n${command}\\restrict ${restrictKey}\n\n`);
  }

  /** Puts a new connection in a known state. */
  start(): void {
    const { encoding, encodingName, standardStrings, searchPath } = this.settings;
    const { role, enableRowSecurity, transactionSize, utf8, targetVersion = Infinity } = this.options;
    this.current.clear();
    for (const timeout of [
      'statement',
      'lock',
      'idle_in_transaction_session',
      ...(targetVersion >= TRANSACTION_TIMEOUT_SINCE ? ['transaction'] : []),
    ]) {
      this.write(`SET ${timeout}_timeout = 0;\n`);
    }
    this.write(`SET client_encoding = '${utf8 ? 'UTF8' : encodingName}';\n`);
    this.write(`SET standard_conforming_strings = ${standardStrings ? 'on' : 'off'};\n`);
    if (role !== undefined) this.write(`SET ROLE ${encodeRaw(quoteName(role), encoding)};\n`);
    this.write(searchPath ?? '');
    this.write('SET check_function_bodies = false;\nSET xmloption = content;\n');
    this.write('SET client_min_messages = warning;\n');
    if (!standardStrings) this.write('SET escape_string_warning = off;\n');
    this.write(`SET row_security = ${enableRowSecurity ? 'on' : 'off'};\n\n`);
    if (transactionSize) this.begin('\n');
  }

  /** No name means the user who connected. */
  useUser(user: Raw | null): void {
    const { encoding, standardStrings } = this.settings;
    // In some encodings the second byte of a character looks like a backslash, and must not be doubled.
    const quote = (name: Raw): Raw =>
      encoding.asciiSafe
        ? quoteLiteral(name, standardStrings)
        : encodeRaw(quoteLiteral(decodeRaw(name, encoding), standardStrings), encoding);
    this.set('SESSION AUTHORIZATION', user ? quote(user) : 'DEFAULT');
  }

  useOwner(entry: Entry): void {
    if (this.options.useSetSessionAuthorization && !this.options.noOwner) this.useUser(entry.raw('owner'));
  }

  useSchema(schema: Raw | null): void {
    if (!schema || this.settings.searchPath !== undefined) return;
    this.set('search_path =', schema === 'pg_catalog' ? schema : `${quoteName(schema)}, pg_catalog`);
  }

  useTablespace(tablespace: Raw | null): void {
    if (tablespace === null || this.options.noTablespaces) return;
    this.set('default_tablespace =', tablespace ? quoteName(tablespace) : "''");
  }

  useAccessMethod(method: Raw | null): void {
    if (method === null || this.options.noTableAccessMethod) return;
    this.set('default_table_access_method =', quoteName(method));
  }

  forgetUser(): void {
    this.current.delete('SESSION AUTHORIZATION');
  }

  forgetSchema(): void {
    this.current.delete('search_path =');
  }

  begin(spacing = ''): void {
    this.write(`BEGIN;\n${spacing}`);
    this.actions = 0;
  }

  /** Counts actions towards `--transaction-size` where the transaction cannot end yet. */
  addActions(count: number): void {
    this.actions += count;
  }

  /** Counts one action, and starts a new transaction if this one is full. */
  endAction(spacing = '\n'): void {
    const { transactionSize } = this.options;
    if (!transactionSize || ++this.actions < transactionSize) return;
    this.write('COMMIT;\n');
    this.begin(spacing);
  }

  private set(setting: string, value: Raw): void {
    if (this.current.get(setting) === value) return;
    this.current.set(setting, value);
    this.write(`SET ${setting} ${value};\n\n`);
  }
}
