import { concat, fromRaw, fromUtf8, indexOf, NO_BYTES, toUtf8 } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { ByteStream } from '../base/streams.ts';

// PostgreSQL's wire protocol, version 3. A message is a type byte, a length that counts itself, and a body.

export interface WireMessage {
  type: string;
  body: Uint8Array;
}

const HEADER = 5;

/** A string gets its closing zero. */
export function message(type: string, ...fields: (string | Uint8Array)[]): WireMessage {
  const parts = fields.map((field) => (typeof field === 'string' ? toUtf8(`${field}\0`) : field));
  return { type, body: concat(parts) };
}

function int16(value: number): Uint8Array {
  return Uint8Array.of(value >> 8, value);
}

export function int32(value: number): Uint8Array {
  return Uint8Array.of(value >> 24, value >> 16, value >> 8, value);
}

export function encode(messages: readonly WireMessage[]): Uint8Array {
  return concat(messages.flatMap(({ type, body }) => [fromRaw(type), int32(body.length + 4), body]));
}

export const SYNC = message('S');

export function query(sql: string): WireMessage {
  return message('Q', sql);
}

export function parse(sql: string): WireMessage {
  return message('P', '', sql, int16(0));
}

/** Plans the unnamed statement, with parameters and results as text. */
export function bind(parameters: readonly (string | null)[] = []): WireMessage {
  const values = parameters
    .map((value) => (value === null ? undefined : toUtf8(value)))
    .flatMap((bytes) => (bytes ? [int32(bytes.length), bytes] : [int32(-1)]));
  return message('B', '', '', int16(0), int16(parameters.length), ...values, int16(0));
}

export const DESCRIBE_PORTAL = message('D', fromRaw('P'), '');
export const EXECUTE = execute('');

export function execute(portal: string): WireMessage {
  return message('E', portal, int32(0));
}

export function closePortal(name: string): WireMessage {
  return message('C', fromRaw('P'), name);
}

export function closeStatement(name: string): WireMessage {
  return message('C', fromRaw('S'), name);
}

function int32At(bytes: Uint8Array, at: number): number {
  return (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;
}

/** Steps through the fields of a message. */
export class BodyReader {
  at = 0;

  constructor(readonly body: Uint8Array) {}

  bytes(length: number): Uint8Array {
    if (length < 0 || this.at + length > this.body.length) throw malformed();
    return this.body.subarray(this.at, (this.at += length));
  }

  char(): string {
    return String.fromCharCode(this.bytes(1)[0]!);
  }

  int16(): number {
    const [high, low] = this.bytes(2);
    return (high! << 8) | low!;
  }

  int32(): number {
    return int32At(this.bytes(4), 0);
  }

  string(): string {
    const bytes = this.bytes(indexOf(this.body, 0, this.at) + 1 - this.at || -1);
    return fromUtf8(bytes, 0, bytes.length - 1);
  }

  /** A cell of a row, or a parameter. */
  value(): Uint8Array | null {
    const length = this.int32();
    return length < 0 ? null : this.bytes(length);
  }
}

function malformed(): DumpError {
  return new DumpError('usage', "A message does not follow PostgreSQL's protocol.");
}

/** The messages of a stream, as many at a time as have arrived whole. `maxLength` is asked for each. */
export async function* readMessages(
  stream: ByteStream,
  maxLength: () => number = () => Infinity,
): AsyncGenerator<WireMessage[]> {
  let parts: Uint8Array[] = [];
  let [held, wanted] = [0, HEADER];
  for await (const piece of stream) {
    parts.push(piece);
    if ((held += piece.length) < wanted) continue;
    let rest = concat(parts);
    const messages: WireMessage[] = [];
    for (wanted = HEADER; rest.length >= HEADER; wanted = HEADER) {
      wanted = 1 + int32At(rest, 1);
      if (wanted < HEADER || wanted > maxLength()) throw malformed();
      if (rest.length < wanted) break;
      messages.push({ type: String.fromCharCode(rest[0]!), body: rest.subarray(HEADER, wanted) });
      rest = rest.length > wanted ? rest.subarray(wanted) : NO_BYTES;
    }
    [parts, held] = [rest.length > 0 ? [rest] : [], rest.length];
    yield messages;
  }
}

/** The fields of an error or a notice, by their one-letter codes. */
export function reportFields({ body }: WireMessage): Record<string, string> {
  const reader = new BodyReader(body);
  const fields: Record<string, string> = {};
  for (let code = reader.char(); code !== '\0'; code = reader.char()) fields[code] = reader.string();
  return fields;
}

export function rowValues({ body }: WireMessage): (Uint8Array | null)[] {
  const reader = new BodyReader(body);
  return Array.from({ length: reader.int16() }, () => reader.value());
}

export function rowText(row: WireMessage): (string | null)[] {
  return rowValues(row).map((value) => value && fromUtf8(value));
}

export interface FieldDescription {
  name: string;
  typeOid: number;
  typeModifier: number;
}

export function fieldDescriptions({ body }: WireMessage): FieldDescription[] {
  const reader = new BodyReader(body);
  return Array.from({ length: reader.int16() }, () => {
    const name = reader.string();
    reader.bytes(6); // The table and column that it comes from.
    const typeOid = reader.int32() >>> 0;
    reader.int16();
    const typeModifier = reader.int32();
    reader.int16();
    return { name, typeOid, typeModifier };
  });
}
